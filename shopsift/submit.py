"""The script that runs `shopsift dedup` under spark-submit, on the master that it was given."""

import sys
from pathlib import Path


def main() -> None:
    # Python puts a script's folder on the path. Here that is the package itself, whose modules,
    # such as `errors` and `store`, would shadow other libraries' modules of the same names.
    sys.path[:] = [each for each in sys.path if each != str(Path(__file__).resolve().parent)]
    from shopsift.cli.dedup import dedup
    from shopsift.spark_batch.engines.spark.settings import is_submitted

    def master() -> str:
        if not is_submitted():
            sys.exit("Error: this file is for spark-submit; without it, run `shopsift dedup`")
        from shopsift.spark_batch.engines.spark.session import submitted_master

        return submitted_master()

    dedup(prog_name="spark-submit submit.py", default_map={"master": master})


if __name__ == "__main__":
    main()
