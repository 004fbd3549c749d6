"""`shopsift dedup` for spark-submit, which names the master."""

import sys
from pathlib import Path


def main() -> None:
    # Run as a file, this has put the package's own folder on the path, where `errors` or `store`
    # would hide other people's modules.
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
