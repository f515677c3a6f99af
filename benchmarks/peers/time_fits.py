"""Print the seconds that N warm fits of the published run take: time_fits.py PEER FOLDER N"""

import importlib
import sys
import time

from published_data import read

if __name__ == "__main__":
    fit = importlib.import_module(f"published_{sys.argv[1]}").fit
    x, y = read(sys.argv[2], "train")
    fit(x, y)
    started = time.perf_counter()
    for seed in range(int(sys.argv[3])):
        fit(x, y, seed)
    print(time.perf_counter() - started)
