"""The site's downloads, from a stand-in registry and index on loopback."""

import hashlib
import io
import os
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from planexec_kit import KitError
from planexec_kit.course.site import downloads

TARBALL = b"a tarball"
WHEEL_NAME = "tiny-1.0-py3-none-any.whl"


def a_wheel():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as wheel:
        wheel.writestr(
            "tiny-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0"
        )
        wheel.writestr("tiny-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any")
    return packed.getvalue()


WHEEL = a_wheel()


class Registry(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append((self.path, self.headers["Authorization"]))
        content = self.server.files.get(self.path)
        self.send_response(200 if content else 404)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(content or b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def registry(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.lower().startswith(("npm_config_", "pip_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    pin = '{} = {{ version = "1.0", sha256 = "{}" }}\n'.format
    pins = "[npm]\n" + pin('"@team/tiny"', hashlib.sha256(TARBALL).hexdigest())
    pins += "[wheels]\n" + pin("tiny", hashlib.sha256(WHEEL).hexdigest())
    (tmp_path / "pins.toml").write_text(pins, encoding="utf-8")
    monkeypatch.setattr(downloads, "PINS", tmp_path / "pins.toml")
    monkeypatch.chdir(tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), Registry) as server:
        server.address, server.asked = f"http://127.0.0.1:{server.server_port}", []
        server.files = {
            "/npm/@team/tiny/-/tiny-1.0.tgz": TARBALL,
            "/simple/tiny/": f'<!doctype html><a href="/{WHEEL_NAME}">{WHEEL_NAME}</a>'.encode(),
            f"/{WHEEL_NAME}": WHEEL,
        }
        monkeypatch.setattr(downloads, "PUBLIC_NPM", f"{server.address}/npm/")
        monkeypatch.setenv("PLANEXEC_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("npm_config_userconfig", str(tmp_path / "user.npmrc"))
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("PIP_NO_CACHE_DIR", "1")
        monkeypatch.setenv("PIP_DISABLE_PIP_VERSION_CHECK", "1")
        monkeypatch.setenv("PIP_INDEX_URL", f"{server.address}/simple")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_file_is_fetched_once_and_again_only_if_the_cache_is_damaged(registry):
    [file] = downloads.fetch("npm").values()
    assert downloads.fetch("npm") == {"@team/tiny": file}
    assert (file.read_bytes(), len(registry.asked)) == (TARBALL, 1)
    file.write_bytes(TARBALL[:4])
    assert downloads.fetch("npm")["@team/tiny"].read_bytes() == TARBALL
    assert len(registry.asked) == 2


def test_a_file_that_is_not_the_pinned_one_is_refused_and_not_kept(registry):
    registry.files["/npm/@team/tiny/-/tiny-1.0.tgz"] = b"<html>Sign in to the guest network</html>"
    with pytest.raises(KitError, match=r"@team/tiny 1\.0 is not the file that the kit pins"):
        downloads.fetch("npm")
    assert list(Path("cache/npm").iterdir()) == []


@pytest.mark.parametrize(
    ("user", "here", "variable"),
    [
        ("registry=@/mine", "", ""),
        (
            '\ufeff; Ours\r\n  registry = "@/mine/"\r\nproxy=null\r\nca[]=x\r\nsave-exact\r\n',
            "",
            "",
        ),
        ("registry=@/wrong\n@team:registry=@/mine # for the team", "", ""),
        ("registry=@/wrong", "registry=@/mine", ""),
        ("registry=@/wrong", "registry=@/wrong", "@/mine"),
    ],
)
def test_npms_settings_choose_the_registry(registry, monkeypatch, user, here, variable):
    for name, text in {"user.npmrc": user, ".npmrc": here}.items():
        Path(name).write_bytes(text.replace("@/", f"{registry.address}/").encode())
    monkeypatch.setenv("NPM_CONFIG_REGISTRY", variable.replace("@", registry.address))
    registry.files = {"/mine/@team/tiny/-/tiny-1.0.tgz": TARBALL}
    assert downloads.fetch("npm")["@team/tiny"].read_bytes() == TARBALL


@pytest.mark.parametrize(
    ("path", "sent"), [("/", "Bearer Secret=="), ("/npm/", "Bearer Secret=="), ("/np", None)]
)
def test_a_token_goes_only_to_its_own_address(registry, monkeypatch, path, sent):
    monkeypatch.setenv("MY_TOKEN", "Secret==")
    key = f"{registry.address.removeprefix('http:')}{path}:_authToken"
    Path(".npmrc").write_text(f"{key}=${{MY_TOKEN}}\n//other.test/:_authToken=x", encoding="utf-8")
    downloads.fetch("npm")
    assert [token for _, token in registry.asked] == [sent]


def test_npms_proxy_is_used(registry):
    Path(".npmrc").write_text(f"proxy={registry.address}", encoding="utf-8")
    registry.files = {f"{registry.address}/npm/@team/tiny/-/tiny-1.0.tgz": TARBALL}
    assert downloads.fetch("npm")["@team/tiny"].read_bytes() == TARBALL


def test_npms_proxy_is_passed_by_for_a_host_in_noproxy(registry):
    Path(".npmrc").write_text(f"proxy={registry.address}\nnoproxy=127.0.0.1", encoding="utf-8")
    assert downloads.fetch("npm")["@team/tiny"].read_bytes() == TARBALL


def test_a_failure_names_the_package_and_the_cause_and_no_password(registry):
    registry.files.clear()
    address = registry.address.replace("//", "//ada:hunter2@")
    Path(".npmrc").write_text(f"registry={address}", encoding="utf-8")
    with pytest.raises(KitError, match=r"@team/tiny 1\.0 .* it answered 404") as refusal:
        downloads.fetch("npm")
    assert "hunter2" not in str(refusal.value)
    Path(".npmrc").write_text("registry=no address", encoding="utf-8")
    with pytest.raises(KitError, match="registry at no address: the request failed"):
        downloads.fetch("npm")
    Path(".npmrc").write_text("registry=x", encoding="utf-16")
    with pytest.raises(KitError, match=r"\.npmrc is not UTF-8"):
        downloads.fetch("npm")


def test_wheels_come_from_pips_own_index(registry):
    pytest.importorskip("pip")
    [file] = downloads.fetch("wheels").values()
    assert (file.name, file.read_bytes()) == (WHEEL_NAME, WHEEL)
    file.unlink()
    registry.files.clear()
    with pytest.raises(KitError, match=r"pip could not download.*No matching .* tiny==1\.0"):
        downloads.fetch("wheels")
