"""Fetch what pins.toml names, once. A file is used only if it has the pinned digest."""

import os
import re
import subprocess
import sys
import tomllib
from configparser import ConfigParser, Error
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import requests
from platformdirs import user_cache_path
from requests.utils import should_bypass_proxies

from planexec_kit.course.workspace import digest
from planexec_kit.errors import KitError

PINS = Path(__file__).with_name("pins.toml")
FOR_PYODIDE = ["--python-version=3.14", "--platform=pyemscripten_2026_0_wasm32"]
PUBLIC_NPM = "https://registry.npmjs.org/"
WAIT_SECONDS = 60


class Pin(NamedTuple):
    name: str
    version: str
    sha256: str


def pins(group: str) -> list[Pin]:
    listed = tomllib.loads(PINS.read_text(encoding="utf-8"))[group]
    return [Pin(name, **pin) for name, pin in listed.items()]


def cache_folder() -> Path:
    return Path(os.environ.get("PLANEXEC_CACHE") or user_cache_path("planexec-kit")).expanduser()


def fetch(group: str) -> dict[str, Path]:
    """Each file of one group of pins, by its package's name."""
    wanted, folder = pins(group), cache_folder() / group
    folder.mkdir(parents=True, exist_ok=True)
    files = by_digest(folder)
    if missing := [pin for pin in wanted if pin.sha256 not in files]:
        print(f"Downloading {', '.join(pin.name for pin in missing)} to {folder}", flush=True)
        with TemporaryDirectory(dir=folder) as scratch:  # so that the cache holds no half file
            (from_npm if group == "npm" else from_pip)(missing, Path(scratch))
            for sha256, file in by_digest(Path(scratch)).items():
                if sha256 in {pin.sha256 for pin in missing}:
                    files[sha256] = file.replace(folder / file.name)
    for pin in wanted:
        if pin.sha256 not in files:
            raise KitError(
                f"The download of {pin.name} {pin.version} is not the file that the kit pins, so "
                "it was thrown away. A proxy or a mirror may have answered in its place."
            )
    return {pin.name: files[pin.sha256] for pin in wanted}


def by_digest(folder: Path) -> dict[str, Path]:
    files = [file for file in folder.iterdir() if file.is_file()]
    return {digest(file.read_bytes()): file for file in files}


def from_pip(wanted: list[Pin], folder: Path) -> None:
    """By pip itself, so that its index, proxy and certificate settings all hold."""
    command = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
    command += [*FOR_PYODIDE, "--no-input", "--dest", str(folder)]
    command += [f"{pin.name}=={pin.version}" for pin in wanted]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode != 0:
        said = re.findall(r"^(?:ERROR: |WARNING: Retrying .* broken by )(.*)", done.stderr, re.M)
        raise KitError(
            f"pip could not download the browser's packages. Check the network and `pip config "
            f"list`. It said: {' '.join(said[-3:]) or done.stderr[-500:]}"
        )


def from_npm(wanted: list[Pin], folder: Path) -> None:
    """By the registry's own address scheme, so that Node.js is not needed."""
    settings = npm_settings()
    proxy = settings.get("https-proxy") or settings.get("proxy", "")
    for pin in wanted:
        scope, _, name = pin.name.rpartition("/")
        registry = settings.get(f"{scope}:registry") or settings.get("registry") or PUBLIC_NPM
        file = f"{name}-{pin.version}.tgz"
        address = f"{registry.rstrip('/')}/{pin.name}/-/{file}"
        direct = not proxy or should_bypass_proxies(address, settings.get("noproxy"))
        try:
            reply = requests.get(
                address,
                headers=authorisation(address, settings),
                proxies=None if direct else {"http": proxy, "https": proxy},
                verify=settings.get("cafile") or True,
                timeout=WAIT_SECONDS,
            )
            why_not = "" if reply.ok else f"it answered {reply.status_code} {reply.reason}"
        except requests.RequestException as error:  # its text may hold a password
            why_not = f"the request failed ({type(error).__name__})"
        if why_not:
            raise KitError(
                f"{pin.name} {pin.version} could not be downloaded from the npm registry at "
                f"{re.sub('//.*@', '//', registry)}: {why_not}. Check the network and .npmrc."
            )
        (folder / file).write_bytes(reply.content)


def npm_settings() -> dict[str, str]:
    """The user's .npmrc, under this folder's, under the npm_config_ variables. Keys are lower."""
    variables = {
        name.lower().removeprefix("npm_config_").replace("_", "-"): value
        for name, value in os.environ.items()
        if name.lower().startswith("npm_config_") and value
    }
    parser = ConfigParser(
        delimiters="=",
        allow_no_value=True,
        inline_comment_prefixes=(";", "#"),
        interpolation=None,
        strict=False,
    )
    for file in (Path(variables.get("userconfig", "~/.npmrc")).expanduser(), Path(".npmrc")):
        try:
            lines = file.read_text(encoding="utf-8-sig").splitlines() if file.is_file() else []
            parser.read_file(["[DEFAULT]", *map(str.strip, lines)])
        except (UnicodeError, Error):
            raise KitError(f"{file} is not UTF-8 text with a key=value on each line.") from None
    written = {key: (value or "").strip("\"'") for key, value in parser.defaults().items()}
    settings = {key: os.path.expandvars(value) for key, value in written.items()} | variables
    return {key: value for key, value in settings.items() if value not in ("null", "false")}


def authorisation(address: str, settings: dict[str, str]) -> dict[str, str]:
    """As in npm, a secret goes only to the address that its key names: //host/path/:_authToken."""
    place = "//" + address.lower().partition("//")[2]
    for key in sorted(settings, key=len, reverse=True):
        where, _, kind = key.rpartition(":")
        scheme = {"_authtoken": "Bearer", "_auth": "Basic"}.get(kind)
        if scheme and where.strip("/") and place.startswith(where.rstrip("/") + "/"):
            return {"Authorization": f"{scheme} {settings[key]}"}
    return {}
