"""Make exercises/ from solutions/: python scripts/derive_exercises.py [NAME...]

Both notebooks are then run, and their outputs stored. With no name, all six are made.
"""

import argparse
import sys

import nbformat
from refresh import ROOT, refresh

from planexec_kit.course.exercises.catalogue import TITLES
from planexec_kit.course.exercises.solutions import derive_exercise, read_solution


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(TITLES))
    names = parser.parse_args().names or list(TITLES)
    if unknown := set(names) - set(TITLES):
        parser.error(f"there is no exercise {min(unknown)}; there are: {', '.join(TITLES)}")
    for name in names:
        refresh(ROOT / "solutions" / f"{name}.ipynb", record=False)
        exercise = ROOT / "exercises" / f"{name}.ipynb"
        nbformat.write(derive_exercise(read_solution(name)), exercise)
        refresh(exercise, record=False)
        print(f"exercises/{name}.ipynb", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
