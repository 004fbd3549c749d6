"""The script that runs a command under spark-submit, on the master that it was given.

The command is `dedup`, unless the first argument is `import` or `match`.
"""

import sys
from pathlib import Path

_COMMANDS = ("dedup", "import", "match")


def main() -> None:
    # Python puts a script's folder on the path. Here that is the package itself, whose modules,
    # such as `errors` and `store`, would shadow other libraries' modules of the same names.
    sys.path[:] = [each for each in sys.path if each != str(Path(__file__).resolve().parent)]
    from shopsift.cli import shopsift
    from shopsift.spark_batch.engines.spark.settings import is_submitted

    def master() -> str:
        if not is_submitted():
            sys.exit("Error: this file is for spark-submit; without it, run `shopsift`")
        from shopsift.spark_batch.engines.spark.session import submitted_master

        return submitted_master()

    words = sys.argv[1:]
    name = words.pop(0) if words and words[0] in _COMMANDS else _COMMANDS[0]
    program = f"spark-submit submit.py {name}"
    shopsift.commands[name](words, prog_name=program, default_map={"master": master})


if __name__ == "__main__":
    main()
