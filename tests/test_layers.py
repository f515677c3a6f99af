import re
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "uci_har"
ORDER = [
    *("sensors", "data", "engines", "models", "calibration", "inference", "export"),
    *("training", "experiments", "api", "classifier", "report", "cli"),
]


def test_imports_point_one_way():
    for file in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        own = file.relative_to(PACKAGE).parts[0].removesuffix(".py")
        later = ORDER[ORDER.index(own) + 1 :] if own in ORDER else ORDER
        imported = re.findall(r"from uci_har\.(\w+)", file.read_text(encoding="utf-8"))
        assert not set(imported) & set(later), file
