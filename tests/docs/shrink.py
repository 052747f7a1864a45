"""Stands in for `eddyline` when the manual's commands are run: the real program, on a smaller job."""

import os
import sys

# Each option replaces the manual's own, if that has one.
SMALLER = {
    "new": ["--cells", "2e4"],
    "bench": ["--size", "32", "--seconds", "0.01"],
    "probe": ["--seconds", "0.1"],
    "roofline": ["--size", "32", "--seconds", "0.01"],
}
ADDED = {"run": ["--set", "run.steps=8", "--set", "output.fields=false"], "validate": ["--list"]}
NEEDS_A_CARD = {"--reuse"}


def shrunk(words: list[str]) -> list[str]:
    command = words[0] if words and "--help" not in words and "--machine" not in words else ""
    smaller = [] if "--sample" in words else SMALLER.get(command, [])
    kept: list[str] = []
    for before, word in zip(["", *words], words, strict=False):
        if before == "--backend" and word in os.environ["WITHOUT_DEVICE"].split():
            kept.append("cpu")
        elif not {before, word} & {*smaller[::2], "--minutes"} and word not in NEEDS_A_CARD:
            kept.append(word)
    return kept + smaller + ADDED.get(command, [])


os.execv(os.environ["EDDYLINE"], ["eddyline", *shrunk(sys.argv[1:])])
