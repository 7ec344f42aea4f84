"""Peak memory of one stretch of work. The system's own peak covers every earlier cell of a sweep too."""

import threading

import psutil

_SECONDS_BETWEEN_SAMPLES = 0.05


class PeakMemory:
    def __init__(self) -> None:
        self.gigabytes = 0.0
        self._done = threading.Event()
        self._sampler = threading.Thread(target=self._sample, daemon=True)

    def __enter__(self) -> "PeakMemory":
        self._sampler.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._sampler.join()

    def _sample(self) -> None:
        process = psutil.Process()
        while True:
            self.gigabytes = max(self.gigabytes, process.memory_info().rss / 1e9)
            if self._done.wait(_SECONDS_BETWEEN_SAMPLES):
                return
