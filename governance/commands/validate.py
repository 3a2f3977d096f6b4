"""Run a plan, decide, and write the sealed folder."""

from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any

from governance import evidence, report
from governance.engine.executor import cores
from governance.errors import InputError
from governance.outputs import check_folder
from governance.progress import Progress, silent
from governance.record import Input, Record
from governance.run.analysing import observe
from governance.run.arguments import Where
from governance.run.destination import Destination
from governance.run.named_files import named_files
from governance.run.previous import Previous
from governance.run.recording import make_record
from governance.run.setup import PlanArgument, Setup


def validate(
    plan: PlanArgument,
    *,
    holdout: object = None,
    model: object = None,
    policy: Where | Mapping[str, Any] | None = None,
    as_of: date | str | None = None,
    out: Path | None = None,
    formats: Collection[str] = (),
    force: bool = False,
    sign: Path | None = None,
    scheduler: str | None = None,
    threads: int | None = None,
    snapshots: Path | None = None,
    previous: Path | Record | None = None,
    replaying: Sequence[Input] = (),
    command: str | None = None,
    progress: Progress = silent,
    tell: Callable[[str], None] = lambda news: None,
) -> Record:
    """Run a plan. Whatever can be refused cheaply is refused before any row is read."""
    if threads is not None and threads < 1:
        raise InputError(f"threads: should be at least 1, but is {threads}.")
    if out:
        report.check_formats(formats)
    elif sign:
        raise InputError("sign: there is nothing to sign without a folder. Give 'out' too.")
    signer = evidence.load_signer(sign) if sign else None
    if out and snapshots and snapshots.resolve().is_relative_to(out.resolve()):
        raise InputError(
            f"{snapshots}: is in the run's folder, whose seal it would break. Keep the snapshots apart."
        )
    earlier = None if previous is None else Previous.of(previous)
    destination = out and Destination(out, force=force)
    with Setup(plan, snapshots=snapshots, replaying=replaying) as setup:
        if as_of is not None:
            setup.set_as_of(as_of)
        rules, waivers = setup.policy(policy), setup.waivers()
        look = report.load_look(setup.plan.report, setup.base)
        named = named_files(setup, plan, holdout, model, policy, sign)
        if destination:
            destination.check(named, setup.inputs.copies)
        if snapshots and not replaying:
            check_folder(snapshots, ["a snapshot"], force=True, inputs=named)
        try:
            observed = observe(
                setup,
                rules,
                holdout=holdout,
                model=model,
                scheduler=scheduler,
                threads=threads or cores(),
                progress=progress,
            )
        except Exception:
            setup.inputs.confirm_untouched()  # a file that is being rewritten can cause any fault
            raise
        progress("Measuring", 0, None)
        setup.inputs.confirm()
        record = make_record(setup, rules, waivers, observed, look, command)
    if earlier:
        record = earlier.compare(record)
    if destination:
        progress("Writing the report", 0, None)
        data = record.to_json()
        # Drawn from the stored bytes, exactly as `governance render` will draw them.
        stored = Record.from_json(data) if set(formats) - {"json"} else record
        files = report.draw(stored, data, formats) | setup.inputs.copies
        for news in destination.write(files, record, signer):
            tell(news)
    return record
