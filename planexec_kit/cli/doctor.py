"""planexec doctor: say what works here. The exit status is 1 if anything doesn't."""

import argparse

from planexec_kit.course.doctor import checkup, marking


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It checks the kernel, widgets, diagrams, marking and any live model."


def main(args: argparse.Namespace) -> int:
    result = checkup()
    print(result)
    print(marking())
    return 0 if result.healthy else 1
