"""Starting other people's commands, keeping what they log, and ending all that they start."""

import io
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import JobError
from ..parallel import POLL_SECONDS
from ..text import command_line
from .cleanup import cleanup
from .environment import Secrets, inherited_environment
from .spec import NPM, EngineSpec, node

# Some runtimes name an error first, and others last.
LOG_HEAD = 2000
LOG_TAIL = 4000
LOG_READ_SIZE = 2**16
LOG_WAIT_SECONDS = 2
CREATE_SUSPENDED = 4
# For our own engines, which use no TLS. Reading extra certificates can double Node's start.
QUICK_NODE_START = {"NODE_EXTRA_CA_CERTS": ""}
WINDOWS_CRASHES = {
    0xC0000005: "an access violation",
    0xC00000FD: "a stack overflow",
    0xC0000135: "a missing DLL",
    0xC0000409: "an abort",
}


class StderrLog:
    """A pipe to write to, of which the head and the tail are kept, however much comes."""

    def __init__(self, secrets: Secrets) -> None:
        self.secrets = secrets
        reading, writing = os.pipe()
        self.pipe = io.FileIO(writing, "w")
        self._kept = b""
        self._left_out = 0
        self._marker = os.urandom(16)
        self._caught_up = threading.Event()
        threading.Thread(target=self._read, args=[io.FileIO(reading)], daemon=True).start()

    def write(self, text: str) -> None:
        with suppress(ValueError):  # A host's request for a file may outlast its engine.
            self.pipe.write(text.encode(errors="replace"))

    def text(self) -> str:
        # Once the marker has come through the pipe, so has all that was written before now.
        self._caught_up.clear()
        with suppress(OSError, ValueError):
            self.pipe.write(self._marker)
            self._caught_up.wait(LOG_WAIT_SECONDS)
        kept = self._kept
        gap = f"\n… {self._left_out:,} bytes left out …\n".encode() if self._left_out else b""
        shown = kept[:LOG_HEAD] + gap + kept[LOG_HEAD:]
        return shown.decode(errors="replace").replace("\r\n", "\n").strip()

    def _read(self, pipe: io.FileIO) -> None:
        with pipe:
            while chunk := pipe.read(LOG_READ_SIZE):
                # Masking comes before the cut, which could leave half a secret.
                kept = self.secrets.masked(self._kept + chunk.replace(self._marker, b""))
                if (extra := len(kept) - LOG_HEAD - LOG_TAIL) > 0:
                    kept = kept[:LOG_HEAD] + kept[-LOG_TAIL:]
                    self._left_out += extra
                self._kept = kept
                if self._marker in chunk:
                    self._caught_up.set()


@contextmanager
def _on_one_core() -> Iterator[None]:
    """Confine this thread for a while, since a process inherits the cores of its starter."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [max(cores)])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


class ProcessTree:
    """A command and all that it starts. Ctrl-C reaches none of them, so that we can clean up.

    With `piped` we hold its standard input and output. Otherwise all that it prints is its log.
    """

    def __init__(
        self, command: Sequence[str], spec: EngineSpec, variables: dict[str, str], piped: bool
    ) -> None:
        inherited = {k: v for k, v in inherited_environment().items() if k not in spec.withheld}
        environment = {**inherited, **variables, **spec.environment}
        self.log = StderrLog(Secrets(environment))
        with ExitStack() as held:
            held.enter_context(self.log.pipe)
            if str(NPM) in command:
                path = environment.get("PATH", os.defpath)
                environment["PATH"] = f"{_folder_of_node_and_npm(held)}{os.pathsep}{path}"
            flags = 0
            if sys.platform == "win32":
                command = [windows_program(command[0], spec.directory, environment), *command[1:]]
                # Suspended, so that it starts nothing before it is in the job object.
                flags = subprocess.CREATE_NEW_PROCESS_GROUP | CREATE_SUSPENDED
            with _on_one_core() if spec.one_core else nullcontext():
                self.popen = subprocess.Popen(
                    command,
                    cwd=spec.directory,
                    env=environment,
                    stdin=subprocess.PIPE if piped else subprocess.DEVNULL,
                    stdout=subprocess.PIPE if piped else self.log.pipe,
                    stderr=self.log.pipe,
                    bufsize=0,
                    start_new_session=True,
                    creationflags=flags,
                )
            self._killed = False
            cleanup.watch(self.popen.pid)
            held.callback(cleanup.forget, self.popen.pid)
            self.held = held.pop_all()
            """What the process needs while it runs. Closing this does not end the process."""
        if sys.platform == "win32":
            self._job = _resume_in_job_object(self.popen.pid)

    def exits_within(self, seconds: float) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self.popen.wait(max(seconds, 0))
        return self.popen.returncode is not None

    def how_it_exited(self) -> str:
        status = self.popen.returncode
        if status < 0:
            names = {number.value: number.name for number in signal.Signals}
            return f"was killed by {names.get(-status, f'signal {-status}')}"
        if status in WINDOWS_CRASHES:
            return f"was ended by {WINDOWS_CRASHES[status]} (0x{status:08X})"
        return f"exited with status {status}"

    def kill(self) -> None:
        if sys.platform == "win32":
            import win32job

            win32job.TerminateJobObject(self._job, 1)
        elif not self._killed:
            cleanup.kill(self.popen.pid)
            self._killed = True

    def close(self) -> None:
        self.kill()
        self.popen.wait()
        if sys.platform == "win32":
            _wait_until_empty(self._job)
        self.held.close()


def _folder_of_node_and_npm(held: ExitStack) -> Path:
    """A folder for the PATH, where npm's scripts look for `node`, `npm` and `npx`."""
    program = Path(shutil.which(node()) or node()).absolute()
    if sys.platform == "win32":
        return program.parent
    # In Node's wheel `npm` and `npx` are empty files, since a wheel cannot hold links.
    folder = Path(held.enter_context(TemporaryDirectory(prefix="twinstep-node-")))
    for name, target in {"node": program, "npm": NPM, "npx": NPM.with_name("npx-cli.js")}.items():
        (folder / name).symlink_to(target)
    return folder


def windows_program(name: str, directory: Path | None, environment: dict[str, str]) -> str:
    """The program's whole path, looked for in the engine's directory and then on its PATH.

    Windows and `shutil.which` both look in twinstep's own folder first, where a program of the same
    name may be another build.
    """
    if Path(name).name == name:
        endings = environment.get("PATHEXT", ".COM;.EXE;.BAT;.CMD").lower().split(";")
        has_ending = Path(name).suffix.lower() in filter(None, endings)
        names = [name] if has_ending else [name + ending for ending in endings if ending]
        folders = ["", *environment.get("PATH", "").replace('"', "").split(";")]
        places = (Path(directory or "", folder, each) for folder in folders for each in names)
        return str(next(filter(os.path.isfile, places), Path(directory or "", name)).absolute())
    return str(Path(directory or "", name).absolute())


if sys.platform == "win32":

    def _resume_in_job_object(pid: int) -> object:
        import psutil
        import win32api
        import win32con
        import win32job

        job = win32job.CreateJobObject(None, "")
        limits = win32job.QueryInformationJobObject(job, win32job.JobObjectExtendedLimitInformation)
        limits["BasicLimitInformation"]["LimitFlags"] = (
            win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
            | win32job.JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION  # Or a crash opens a dialog.
        )
        win32job.SetInformationJobObject(job, win32job.JobObjectExtendedLimitInformation, limits)
        rights = win32con.PROCESS_SET_QUOTA | win32con.PROCESS_TERMINATE
        win32job.AssignProcessToJobObject(job, win32api.OpenProcess(rights, False, pid))
        psutil.Process(pid).resume()
        return job

    def _wait_until_empty(job: object) -> None:
        """Until its last process has gone, the files that they use cannot be deleted or rebuilt."""
        import win32job

        deadline, kind = time.monotonic() + 2, win32job.JobObjectBasicAccountingInformation
        while win32job.QueryInformationJobObject(job, kind)["ActiveProcesses"]:
            if time.monotonic() > deadline:
                return
            time.sleep(0.002)


def start_engine(spec: EngineSpec, port: int | None = None) -> ProcessTree:
    """Start an engine, which answers on the port if there is one, and else on standard output."""
    variables = {"TWINSTEP_ENGINE": "1", **cleanup.variables()}
    if port:
        variables["TWINSTEP_PORT"] = str(port)
    if spec.locate:  # A built-in engine.
        variables |= QUICK_NODE_START
    try:
        return ProcessTree(spec.command, spec, variables, piped=not port)
    except (OSError, ValueError) as error:
        command = command_line(spec.command)
        raise JobError(f"{spec.name}: `{command}` does not start: {error}") from None


@cleanup.job()
def run_build(spec: EngineSpec) -> None:
    """Run the build steps. They lack the job's id, so a compiler's server may outlive them."""
    for command in spec.build:
        cleanup.start()
        failed = f"{spec.name}: the build step `{command_line(command)}`"
        try:
            process = ProcessTree(command, spec, {}, piped=False)
        except (OSError, ValueError) as error:
            raise JobError(f"{failed} does not start: {error}") from None
        with process.held:
            try:
                while not process.exits_within(POLL_SECONDS):
                    pass
            except KeyboardInterrupt:
                process.kill()
                raise
            if process.popen.returncode:
                raise JobError(f"{failed} {process.how_it_exited()}:\n{process.log.text()}")
