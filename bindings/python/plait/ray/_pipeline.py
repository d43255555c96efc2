"""A model that runs in stages, on Ray's actors."""

import collections
import copy
import itertools
import operator
import tempfile
import weakref
from collections.abc import Generator, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import ray

from plait._convert import split
from plait._errors import Error, InvalidArgumentError
from plait._opening import Source
from plait._options import SessionOptions
from plait._ports import NodeArg
from plait._request import Feed, Results
from plait._session import MemoryUsage
from plait.ray._actor import LostError
from plait.ray._parcels import Values, pack, portable
from plait.ray._stages import Stage, Stages, connection
from plait.ray._wiring import Parcel, Step, Wiring


class Pipeline:
    """A model whose parts run on an actor each. Any number of threads may run it at once."""

    def __init__(
        self,
        model: Source,
        stages: int | Sequence[Stage],
        *,
        balance: str = "cost",
        sizes: Mapping[str, int] | None = None,
        sess_options: SessionOptions | None = None,
        start_timeout: float = 60,
        retries: int = 3,
    ) -> None:
        """Splits a model, and returns once its parts are open on the cluster that `ray.init` gave.

        `stages` is a number of stages of one CPU, or describes each. `balance` and `sizes` are as
        for `plait.split`. `start_timeout` is the seconds that Ray has to start the actors, or to
        restart one. `retries` is how often a run is tried again after it loses a stage.
        """
        if not start_timeout > 0:
            raise InvalidArgumentError(f"start_timeout is {start_timeout}, expected more than 0")
        if operator.index(retries) < 0:
            raise InvalidArgumentError(f"retries is {retries}, expected 0 or more")
        if isinstance(stages, Sequence) and not all(isinstance(each, Stage) for each in stages):
            raise TypeError(f"stages is {stages!r}, expected a number or a list of plait.ray.Stage")
        if connection() is None:
            raise InvalidArgumentError("a pipeline needs a cluster: call ray.init first")

        self._streams = itertools.count()
        self._stages = Stages(start_timeout, retries)
        self._close = weakref.finalize(self, self._stages.close)
        try:
            with tempfile.TemporaryDirectory(prefix="plait-") as folder:
                # Preparing would load the weights here, and pack them for this processor.
                paths = _split(
                    model,
                    folder,
                    len(stages) if isinstance(stages, Sequence) else stages,
                    balance=balance,
                    sizes=sizes,
                    prepared=False,
                    sess_options=sess_options,
                )
                each = stages if isinstance(stages, Sequence) else [Stage()] * stages
                self._stages.start(paths, each, sess_options)
            self._wiring = self._stages.persist(self._open)
        except BaseException:
            self.close()
            raise

    def _open(self, supplied: bool) -> Wiring:
        if not supplied:
            self._stages.supply()
        return Wiring(self._stages.ask_all("ports"))

    def __enter__(self) -> "Pipeline":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> Any:
        raise TypeError("a Pipeline cannot be pickled: make it in the process that runs it")

    def close(self) -> None:
        """Frees the actors and the files. Runs in progress fail. A second call does nothing."""
        self._close()

    def get_inputs(self) -> list[NodeArg]:
        """Returns the inputs that a run must be given."""
        return list(self._wiring.inputs.values())

    def get_outputs(self) -> list[NodeArg]:
        """Returns the outputs that a run can give."""
        return list(self._wiring.outputs)

    def memory_usage(self) -> list[MemoryUsage]:
        """Returns the memory that the session of each stage holds."""
        return self._stages.persist(lambda _: self._stages.ask_all("memory_usage"))

    def run(self, output_names: Sequence[str] | None, input_feed: Feed) -> Results:
        """Returns the named outputs in the order asked for, or all if none is named."""
        (results,) = self.run_many(output_names, [input_feed])
        return results

    def run_many(
        self,
        output_names: Sequence[str] | None,
        input_feeds: Iterable[Feed],
        *,
        max_in_flight: int | None = None,
    ) -> Generator[Results, None, None]:
        """Yields the results of a run for each feed, in order, while the stages work on the next.

        It takes at most `max_in_flight` feeds more than it has yielded results: by default two for
        each stage. A feed's arrays must not change until its result comes. A failure is raised in
        its turn, and cancels the later runs, as closing the generator does.
        """
        if max_in_flight is None:
            max_in_flight = 2 * len(self._stages.actors)
        if operator.index(max_in_flight) < 1:
            raise InvalidArgumentError(f"max_in_flight is {max_in_flight}, expected 1 or more")
        return self._stream(self._wiring.output_names(output_names), input_feeds, max_in_flight)

    def _stream(
        self, names: list[str], feeds: Iterable[Feed], capacity: int
    ) -> Generator[Results, None, None]:
        stream, route = next(self._streams), self._wiring.route(names)
        runs = (_Run(self._stages, stream, route, self._portable(feed)) for feed in feeds)
        in_flight: collections.deque[_Run] = collections.deque()
        finished = False
        try:
            while True:
                try:
                    run = next(runs, None)
                except Exception:
                    # The source's failure takes its turn, after the results of its earlier feeds.
                    while in_flight:
                        yield in_flight.popleft().results(names)
                    raise
                if run:
                    in_flight.append(run)
                elif not in_flight:
                    finished = True
                    return
                if not run or len(in_flight) == capacity:
                    yield in_flight.popleft().results(names)
        finally:
            if not finished:
                self._stages.stop(stream)

    def _portable(self, feed: Feed) -> Feed:
        self._wiring.check(feed)
        types = self._wiring.types
        return {name: portable(name, value, types[name]) for name, value in feed.items()}


def _split(model: Source, folder: str, stages: int, **how: Any) -> list[Path]:
    """Does as `split`, for a file's bytes too."""
    if not isinstance(model, bytes):
        return split(model, folder, stages, **how)
    path = Path(folder, "the model")  # as a session's messages call it
    path.write_bytes(model)
    try:
        return split(path, folder, stages, **how)
    except Error as error:
        raise type(error)(str(error).replace(f"{folder}/", "")) from None


class _Run:
    """Is sent to all its stages at once. Ray starts each when its parcels have reached it."""

    def __init__(self, stages: Stages, stream: int, route: Sequence[Step], feed: Feed) -> None:
        self._stages, self._stream, self._route, self._feed = stages, stream, route, feed
        stages.check_open()
        self._answers = self._submit()

    def results(self, names: Sequence[str]) -> Results:
        values = self._stages.persist(self._collect)
        # Arrays from Ray are read-only, and would pin its store.
        return [copy.deepcopy(values[name]) for name in names]

    def _submit(self) -> list[Any]:
        answers, parcels = [], dict[Parcel, Any]()
        for step in self._route:
            feeds = {name: self._feed[name] for name in step.feeds if name in self._feed}
            method = self._stages.actors[step.stage].run.options(num_returns=1 + len(step.sends))
            taken = (parcels[key] for key in step.takes)
            made = method.remote(self._stream, step, *pack(feeds), *taken)
            answer, *sent = made if step.sends else [made]
            answers.append(answer)
            parcels.update(zip(step.sends, sent, strict=True))
        return answers

    def _collect(self, again: bool) -> Values:
        if again:
            self._answers = self._submit()
        values: Values = {}
        try:
            # In order, so that a failure is that of the stage where it began.
            for step, answer in zip(self._route, self._answers, strict=True):
                values |= self._stages.get(step.stage, answer)
        except LostError:
            # The later stages fail with it, and Ray logs each failure that nobody waits for.
            ray.wait(self._answers, num_returns=len(self._answers), fetch_local=False)
            raise
        return values
