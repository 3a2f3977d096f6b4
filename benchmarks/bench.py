"""Install each side of a comparison, make its data, and time whole processes."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import astuple, dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROJECT, PEERS = HERE.parent, HERE / "peers"
RELEASES = {"release-2": "e8a6b77"}
LEFT_OUT = ("PYTHONDONTWRITEBYTECODE", "PYTHONPATH", "PYTHONPYCACHEPREFIX", "OMP_WAIT_POLICY")
STORES = ("AWS_", "AZURE_", "GOOGLE_")
ENVIRONMENT = {
    key: value for key, value in os.environ.items() if key not in LEFT_OUT and not key.startswith(STORES)
}

Command = list[str | Path]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    cpu_seconds: float


@dataclass(frozen=True)
class Bench:
    work: Path
    runs: int
    warm_ups: int = 1
    store: dict[str, str] = field(default_factory=dict)
    """The variables that lead to a mock store."""

    def program(self, side: str, name: str = "python") -> Path:
        return self.work / "venvs" / side / "bin" / name

    def install(self) -> None:
        if not self.program("nannyml").exists():
            subprocess.run(["sh", PEERS / "setup.sh", self.work / "venvs"], check=True)
        for side, commit in RELEASES.items():
            if not self.program(side, "governance").exists():
                self._install(side, f"git+{PROJECT.as_uri()}@{commit}")
        self._install("governance", str(PROJECT))

    def _install(self, side: str, requirement: str) -> None:
        if not self.program(side).exists():
            subprocess.run([sys.executable, "-m", "venv", self.work / "venvs" / side], check=True)
        pip = [self.program(side), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        pins = ["--constraint", PROJECT / "constraints.txt"]
        subprocess.run([*pip, *pins, requirement], check=True, env=ENVIRONMENT)

    def data(self, name: str, maker: str, *arguments: object) -> Path:
        """Return a file or folder, which a function of make_data.py writes the first time."""
        path, partial = self.work / name, self.work / f"partial-{name}"
        if not path.exists():
            shutil.rmtree(partial, ignore_errors=True)
            make = [sys.executable, "-m", "benchmarks.make_data", maker, partial, *map(str, arguments)]
            subprocess.run(make, cwd=PROJECT, check=True)
            partial.rename(path)
        return path

    def plan(self, name: str, keys: dict[str, object]) -> Path:
        path = self.work / f"{name}.yaml"
        path.write_text(json.dumps(keys, default=str))
        return path

    def once(self, command: Command) -> Cost:
        with (self.work / "log.txt").open("w") as log:
            start = time.perf_counter()
            environment = ENVIRONMENT | self.store
            process = subprocess.Popen(command, cwd=self.work, env=environment, stdout=log, stderr=log)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        no_go = process.returncode == 1 and "Decision: No-go" in self.printed()
        if process.returncode and not no_go:
            sys.exit(f"{command} failed:\n{self.printed()}")
        return Cost(seconds, usage.ru_maxrss * 1024 / 1e6, usage.ru_utime + usage.ru_stime)

    def printed(self) -> str:
        return (self.work / "log.txt").read_text()

    def compare(self, *commands: Command) -> list[Cost]:
        """Return each command's median. They take turns, and the first rounds only warm up."""
        rounds = [[self.once(command) for command in commands] for _ in range(self.warm_ups + self.runs)]
        return [
            Cost(*map(statistics.median, zip(*map(astuple, own), strict=True)))
            for own in zip(*rounds[self.warm_ups :], strict=True)
        ]

    @contextmanager
    def cluster(self) -> Iterator[str]:
        """Yield the address of a Dask scheduler on loopback, which has one worker."""
        dask, card = Path(sys.executable).with_name("dask"), self.work / "scheduler.json"
        options = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", card]
        card.unlink(missing_ok=True)
        with ExitStack() as stack:
            for role in (["scheduler", "--port", "0"], ["worker", "--no-nanny"]):
                process = subprocess.Popen(
                    [dask, *role, *options], cwd=self.work, env=ENVIRONMENT, stderr=subprocess.DEVNULL
                )
                stack.enter_context(process)
                stack.callback(process.terminate)
            for _ in range(600):
                if card.exists() and card.read_text().rstrip().endswith("}"):
                    break
                time.sleep(0.1)
            yield json.loads(card.read_text())["address"]
