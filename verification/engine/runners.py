"""Who answers requests: this process, worker processes, or a Dask cluster. Replies always come in order."""

from collections.abc import Generator, Iterator

from .sources import Reply, Request, Source


class Runner:
    """In this process."""

    def __init__(self, source: Source) -> None:
        self.source = source

    def replies(self, requests: Iterator[Request]) -> Generator[Reply, None, None]:
        return (self.source.answer(request) for request in requests)

    def close(self) -> None:
        self.source.close()
