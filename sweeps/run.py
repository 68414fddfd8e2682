"""One sweep from plan to report: run, journal, MLflow and report."""

import signal
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rich.console import Console
from tqdm import tqdm

from sweeps import folder, scratch
from sweeps.cluster.destination import check_is_server
from sweeps.errors import SweepError
from sweeps.journal import JOURNAL, Journal
from sweeps.offline import stay_local
from sweeps.options import DEFAULT_TRACKING_URI
from sweeps.plan import Plan
from sweeps.ray_session import check_address, is_job, ray_session
from sweeps.redaction import redact
from sweeps.table import TRIALS, Trials, read_trials
from sweeps.tracking.handle import Tracker
from sweeps.tracking.job import Job
from sweeps.tracking.store import is_remote

_STOP_SECONDS = 3.5  # for MLflow to mark the runs after Ctrl-C
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def run_sweep(plan: Plan) -> None:
    """Run the trials that `out` lacks, and report. Raise `SweepError` unless all went well."""
    options = plan.request.options
    out = Path(options.out)
    stay_local()
    if is_job():
        check_is_server(options.tracking_uri)
    check_address(options.ray_address)
    with (
        folder.claimed(out),
        closing(Journal(out / JOURNAL, plan.seeds)) as journal,
        _scratch_folder() as private,
    ):
        folder.begin(plan, out)
        _Sweep(plan, journal, private).run()


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    private = scratch.hold(scratch.short_location(scratch.new_name()))
    try:
        yield private
    finally:
        scratch.remove(private)


def _tell(text: str) -> None:
    tqdm.write(redact(text), sys.stderr)


class _Sweep:
    def __init__(self, plan: Plan, journal: Journal, private: Path) -> None:
        self._plan, self._journal, self._private = plan, journal, private
        self._options = options = plan.request.options
        self._out = journal.path.parent
        self._rows = {each.id: each.row for each in plan.configurations}
        self._restored = private / "restored.jsonl"
        self._errors: list[str] = []
        self._timing: dict[str, Any] = {}
        self._stopped: float | None = None
        self._has_begun = False
        job = Job(
            tracking_uri=options.tracking_uri,
            experiment=options.experiment,
            wait=options.tracking_wait,
            name=plan.name,
            study=plan.request.study,
            plan=plan.digest,
            provenance=plan.provenance,
            out=str(self._out),
            since=journal.since,
            restored=str(self._restored),
            seeds=plan.seeds,
            rows=self._rows,
        )
        self._tracker = Tracker(job, _tell)

    def run(self) -> None:
        handlers = {number: signal.getsignal(number) for number in _STOP_SIGNALS}
        self._catch_signals()
        try:
            self._run_trials()
            self._report()
            self._tracker.end("FAILED" if self._errors else "FINISHED")
            self._tracker.wait()
        except (KeyboardInterrupt, SystemExit):
            self._interrupted()
            raise KeyboardInterrupt from None
        except BaseException:
            if self._has_begun:
                self._tracker.end("FAILED")
            else:
                self._interrupted()  # there is nothing to log, so the error need not wait
            raise
        finally:
            self._tracker.stop((self._stopped or time.monotonic() + 10) + _STOP_SECONDS)
            for number, handler in handlers.items():
                signal.signal(number, handler)
        self._conclude()

    def _catch_signals(self) -> None:
        def stop(*_: Any) -> None:
            if self._stopped is None:  # a second signal must not cut the clean-up short
                self._interrupted()
                raise KeyboardInterrupt

        for number in _STOP_SIGNALS:
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                signal.signal(number, stop)

    def _interrupted(self) -> None:
        if self._stopped is None:
            self._stopped = time.monotonic()
            self._tracker.end("KILLED")

    def _done(self) -> int:
        return sum(progress.n_done for progress in self._journal.progress.values())

    def _restore(self) -> None:
        if is_remote(self._options.tracking_uri):
            self._tracker.wait_until_ready()
            if self._restored.exists():
                self._journal.absorb(self._restored)

    def _run_trials(self) -> None:
        total = self._plan.n_trials
        size = f"{len(self._rows):,} configurations, {total:,} trials"
        _tell(f"{self._plan.request.study}: {size}")
        if self._done() == total:
            self._restore()  # there is nothing to gain, but a refusal should come before a report
            return _tell(f"{total:,} trials are in the journal, 0 to run")
        with ray_session(self._plan, self._private) as session:
            from sweeps.scheduler import Scheduler

            self._catch_signals()  # Ray took over SIGTERM
            self._restore()
            done = self._done()
            _tell(f"{done:,} trials are in the journal, {total - done:,} to run")
            scheduler = Scheduler(self._plan, self._journal, session)
            self._has_begun = True
            pace = 0.2 if sys.stderr.isatty() else 10
            with tqdm(
                total=total, initial=done, unit=" trials", smoothing=0.05, mininterval=pace
            ) as bar:
                bar.miniters = 0  # the clock moves during a long set-up too

                def report(finished: int, note: str) -> None:
                    self._tracker.poll()
                    bar.set_postfix_str(note, refresh=False)
                    bar.update(finished)

                scheduler.run(report)
            self._journal.sync(now=True)
            self._errors, self._timing = scheduler.errors, asdict(scheduler.timing)

    def _report(self) -> None:
        from sweeps.report.build import write_report
        from sweeps.report.summary import summarize
        from sweeps.report.terminal import print_summary

        plan, hints = self._plan, self._plan.request.hints
        self._has_begun = True
        with folder.drafting(self._out) as draft:
            Trials(self._rows, self._journal).write(draft / TRIALS)
        trials = read_trials(self._out / TRIALS, compact=True)
        summary = summarize(trials, baseline=hints.get("baseline"))
        print_summary(summary, Console())
        with folder.drafting(self._out) as draft:
            title = plan.request.study
            write_report(
                trials, draft, title=title, hints=hints, provenance=plan.provenance, summary=summary
            )
        status = "failed" if self._errors else "finished"
        folder.write_manifest(plan, self._out, status=status, timing=self._timing)

    def _conclude(self) -> None:
        print(f"\nReport  {self._out / 'report.html'}\nTrials  {self._out / TRIALS}")
        uri, problems = self._options.tracking_uri, []
        if run := self._tracker.run_id:
            view = "; see it with `make ui` or `grub-mlflow ui`" * (uri == DEFAULT_TRACKING_URI)
            print(f"MLflow  run {run} in {redact(uri)}{view}")
        else:
            problems.append(self._tracker.problem)
        if self._errors:
            count = f"{len(self._errors):,} of {self._plan.n_trials:,} trials failed"
            stop = " and fail_fast stopped the sweep" * self._options.fail_fast
            problems.append(f"{count}{stop}, the first with: {self._errors[0]}")
        if problems:
            raise SweepError("; ".join(problems))
