"""Prints Bitwuzla's answer to each SMT-LIB file named on standard input. Its package has no command."""

import sys

import bitwuzla

MILLISECONDS_FOR_A_SCRIPT = 2000


def answer(path: str) -> str:
    options = bitwuzla.Options()
    options.set(bitwuzla.Option.TIME_LIMIT_PER, MILLISECONDS_FOR_A_SCRIPT)
    parser = bitwuzla.Parser(bitwuzla.TermManager(), options)
    try:
        parser.parse(path, parse_only=True)
        return str(parser.bitwuzla().check_sat())
    except bitwuzla.BitwuzlaException as error:
        # Its published build has only the four common float formats.
        if "Unsupported experimental floating-point format" in str(error):
            return "unknown"
        return " ".join(str(error).split())


for line in sys.stdin:
    print(answer(line.rstrip("\n")))
