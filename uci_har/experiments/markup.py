"""Tables as Markdown and LaTeX, in which a user's names stay text."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping

from uci_har.experiments.summary import Table
from uci_har.experiments.tables import Exhibit

ROWS_ON_A_PAGE = 25
_MARKDOWN_SPECIAL = re.compile(r"[\\`*_<>|&$~#]|\](?=[(\[:])")
_LATEX_SYMBOLS = {
    **{character: rf"\{character}" for character in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "×": r"$\times$",
    "±": r"$\pm$",
    "ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}", "ø": r"\o{}", "Ø": r"\O{}",
    "œ": r"\oe{}", "Œ": r"\OE{}", "ł": r"\l{}", "Ł": r"\L{}",
}  # fmt: skip
_LATEX_ACCENTS = {
    "\u0300": "`", "\u0301": "'", "\u0302": "^", "\u0303": "~", "\u0304": "=", "\u0306": "u",
    "\u0307": ".", "\u0308": '"', "\u030a": "r", "\u030b": "H", "\u030c": "v", "\u0327": "c",
}  # fmt: skip
_MINUS = re.compile(r"(?<![\w-])-(?=\d)")
_LATEX_FILE = r"""% Compile this file as it is, or \input it in a paper. There it needs no package,
% but takes its rules from booktabs, and shrinks a wide table with graphicx, if they are loaded.
\expandafter\ifx\csname @nodocument\endcsname\relax
  \def\endcomparison{}
\else
  \documentclass{article}
  \usepackage[margin=2cm]{geometry}
  \usepackage{booktabs,graphicx}
  \def\endcomparison{\end{document}}
  \begin{document}
\fi

TABLES
\endcomparison
"""
_LATEX_TABLE = r"""\begin{table}[htbp]
\providecommand{\toprule}{\hline}\providecommand{\midrule}{\hline}\providecommand{\bottomrule}{\hline}
\providecommand{\resizebox}[3]{#3}
\centering\small
\caption{%(caption)s.}%(label)s\smallskip
\sbox0{\begin{tabular}{l%(alignment)s}
\toprule
%(header)s
\midrule
%(body)s
\bottomrule
\end{tabular}}
\ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi
\par\smallskip\raggedright\footnotesize
%(notes)s
\end{table}
"""


def markdown(exhibits: Mapping[str, Exhibit]) -> str:
    parts = []
    for caption, table, notes in exhibits.values():
        header, *body = _cells(table, _markdown_text)
        rule = ["---", *["---:"] * (len(header) - 1)]
        parts.append(f"{_markdown_text(caption)}:")
        parts.append("\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *body]))
        parts.append("\n".join(f"- {_markdown_text(note)}" for note in notes))
    return "\n\n".join(parts) + "\n"


def latex(exhibits: Mapping[str, Exhibit]) -> str:
    """Each one's key, after `tab:`, is the label of its first page."""
    tables = []
    for label, exhibit in exhibits.items():
        first, *others = _pages(exhibit)
        tables.append(_latex_table(first, rf"\label{{tab:{label}}}"))
        tables += [_latex_table(page, "") for page in others]
    return _LATEX_FILE.replace("TABLES", "\n".join(tables))


def _latex_table(page: Exhibit, label: str) -> str:
    header, *body = (" & ".join(row) + r" \\" for row in _cells(page.table, _latex_text))
    return _LATEX_TABLE % {
        "caption": _latex_text(page.caption),
        "label": label,
        "alignment": "r" * len(next(iter(page.table.values()))),
        "header": header,
        "body": "\n".join(body),
        "notes": "\n".join(map(_latex_text, page.notes)),
    }


def _pages(exhibit: Exhibit) -> Iterator[Exhibit]:
    """LaTeX cannot break a table across pages, and drops what does not fit. The notes go last."""
    rows = list(exhibit.table.items())
    for first in range(0, len(rows), ROWS_ON_A_PAGE):
        caption = f"{exhibit.caption}, continued" if first else exhibit.caption
        notes = exhibit.notes if first + ROWS_ON_A_PAGE >= len(rows) else []
        yield Exhibit(caption, dict(rows[first : first + ROWS_ON_A_PAGE]), notes)


def _cells(table: Table, escape: Callable[[str], str]) -> list[list[str]]:
    header = ["model", *next(iter(table.values()))]
    rows = [header, *([name, *cells.values()] for name, cells in table.items())]
    return [[escape(cell) for cell in row] for row in rows]


def _on_one_line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _markdown_text(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", _on_one_line(text))


def _latex_text(text: str) -> str:
    text = unicodedata.normalize("NFC", _on_one_line(text))
    text = "".join(map(_latex_character, text))
    if text.lstrip().startswith(("[", "*")):  # the end of the row before would take it as an option
        text = "{}" + text
    return re.sub("-(?=-)", "-{}", _MINUS.sub("$-$", text))  # two hyphens would become a dash


def _latex_character(character: str) -> str:
    """One that pdfLaTeX has no glyph for would stop it, and is given by its number."""
    if character in _LATEX_SYMBOLS or character.isascii():
        return _LATEX_SYMBOLS.get(character, character)
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _LATEX_ACCENTS:
        return rf"\{_LATEX_ACCENTS[marks[0]]}{{{letter}}}"
    return rf"\textless{{}}U+{ord(character):04X}\textgreater{{}}"
