"""Choosing the engine. PySpark is imported only if a Spark master is given."""

from contextlib import AbstractContextManager
from types import ModuleType

from shopsift.errors import EngineError
from shopsift.spark_batch.engines.embedded import embedded_engine
from shopsift.spark_batch.engines.protocol import Engine


def check_master(master: str | None) -> None:
    """Raise `EngineError` if Spark could not run on that master. A usual one starts no Spark."""
    if master is not None:
        spark_module().check_master(master)


def open_engine(master: str | None) -> AbstractContextManager[Engine]:
    """Return a context manager for Spark on that master or, for None, the embedded engine."""
    engine: AbstractContextManager[Engine]
    engine = embedded_engine() if master is None else spark_module().spark_engine(master)
    return engine


def spark_module() -> ModuleType:
    """Import the module that starts Spark, or raise `EngineError` if PySpark is missing."""
    try:
        from shopsift.spark_batch.engines.spark import session
    except ModuleNotFoundError as error:
        raise EngineError("this needs PySpark: install shopsift's extra `spark`") from error
    return session
