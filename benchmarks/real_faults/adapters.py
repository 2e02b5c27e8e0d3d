"""An adapter for each model. It is given a copy of the library, and reports outputs only."""

import logging
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace


class Breaker:
    def __init__(self, module):
        self.now = datetime(2020, 1, 1, tzinfo=UTC)
        module.datetime = SimpleNamespace(now=lambda zone: self.now)
        self.error = module.CircuitBreakerError
        self.breaker = module.CircuitBreaker(3, 60, 2, exclude=[KeyError])

    def call(self, error):
        called = []

        def service():
            called.append(True)
            if error:
                raise error
            return "Returned"

        try:
            return (self.breaker.call(service),)
        except self.error:
            return ("Tripped" if called else "Rejected",)
        except (KeyError, OSError):
            return ("Raised",)

    def succeed(self):
        return self.call(None)

    def fail(self):
        return self.call(OSError())

    def excluded(self):
        return self.call(KeyError())

    def wait(self, seconds):
        self.now += timedelta(seconds=seconds)

    def open(self):
        self.breaker.open()

    def close(self):
        self.breaker.close()

    def half_open(self):
        self.breaker.half_open()

    def status(self):
        breaker = self.breaker
        return "Status", breaker.current_state, breaker.fail_counter, breaker.success_counter


class Cache:
    def __init__(self, module):
        self.cache = module.LRUCache(2)

    def put(self, key, value):
        self.cache[key] = value

    def get(self, key):
        value = self.cache.get(key, "none")
        return ("Missing",) if value == "none" else ("Value", value)

    def pop(self, key):
        try:
            return "Value", self.cache.pop(key)
        except KeyError:
            return ("Missing",)

    def pop_item(self):
        try:
            return "Item", *self.cache.popitem()
        except KeyError:
            return ("Missing",)

    def clear(self):
        self.cache.clear()

    def size(self):
        return "Size", len(self.cache), self.cache.currsize


class Queue:
    def __init__(self, module):
        self.module, self.queue = module, module.Queue(3)

    def put(self, item):
        try:
            return self.queue.put_nowait(item)
        except self.module.Full:
            return ("Full",)

    def get(self):
        try:
            return "Item", self.queue.get_nowait()
        except self.module.Empty:
            return ("Empty",)

    def task_done(self):
        try:
            return self.queue.task_done()
        except ValueError:
            return ("Error",)

    def status(self):
        return "Status", self.queue.qsize(), self.queue.empty(), self.queue.full()


class Locks:
    def __init__(self, module):
        self.thread = 0
        module.get_ident = lambda: self.thread
        self.lock, self.semaphore = module._RLock(), module.BoundedSemaphore(3)

    def acquire(self, thread):
        self.thread = thread
        return "Got", bool(self.lock.acquire(blocking=False))

    def release(self, thread):
        self.thread = thread
        try:
            return self.lock.release()
        except RuntimeError:
            return ("Error",)

    def take(self):
        return "Got", self.semaphore.acquire(blocking=False)

    def give(self, count):
        try:
            return self.semaphore.release(count)
        except ValueError:
            return ("Error",)


class Future:
    def __init__(self, module):
        module.LOGGER = logging.Logger("quiet", logging.CRITICAL + 1)
        self.module, self.future, self.calls = module, module.Future(), []

    def add_callback(self):
        self.future.add_done_callback(self.calls.append)

    def start(self):
        try:
            return "Answer", self.future.set_running_or_notify_cancel()
        except RuntimeError:
            return ("Invalid",)

    def cancel(self):
        return "Answer", self.future.cancel()

    def set_result(self, value):
        try:
            return self.future.set_result(value)
        except self.module.InvalidStateError:
            return ("Invalid",)

    def set_exception(self):
        try:
            return self.future.set_exception(KeyError())
        except self.module.InvalidStateError:
            return ("Invalid",)

    def result(self):
        try:
            return "Value", self.future.result(timeout=0)
        except TimeoutError:
            return ("NotYet",)
        except self.module.CancelledError:
            return ("Cancelled",)
        except KeyError:
            return ("Raised",)

    def status(self):
        future = self.future
        return "Status", future.running(), future.done(), future.cancelled(), len(self.calls)


class Bucket:
    def __init__(self, module):
        from token_bucket import Limiter

        self.now = 1_000
        module.time = SimpleNamespace(monotonic=lambda: self.now)
        self.storage = module.MemoryStorage()
        self.limiter = Limiter(2, 10, self.storage)

    def consume(self, wanted):
        return ("Allowed" if self.limiter.consume("key", wanted) else "Denied",)

    def count(self):
        return "Tokens", self.storage.get_token_count("key")

    def wait(self, seconds):
        self.now += seconds


class Scheduler:
    def __init__(self, module):
        self.now, self.ran = 0, []
        self.scheduler = module.scheduler(lambda: self.now, self.wait)

    def wait(self, seconds):
        self.now += seconds

    def enter(self, delay, job):
        self.scheduler.enter(delay, 1, self.ran.append, [job])

    def run(self):
        """The jobs that ran, with 0 for none, and the time until the next."""
        self.ran.clear()
        left = self.scheduler.run(blocking=False)
        return "Ran", *[*self.ran, 0, 0][: max(2, len(self.ran))], left or 0

    def cancel_next(self):
        self.scheduler.cancel(self.scheduler.queue[0])

    def empty(self):
        return "Answer", self.scheduler.empty()
