"""Numba's disk cache only saves time: a kernel works without it."""

import errno

import numba
import pytest
from numba.core.caching import IndexDataCacheFile

from evcore._utils.compile import kernel


def doubled(x):
    return 2 * x


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return tmp_path


def is_loaded_from_disk():
    compiled = kernel(doubled)
    assert compiled(4) == 8
    return bool(compiled.stats.cache_hits)


@pytest.mark.parametrize("suffix", ["nbi", "nbc"], ids=["index", "code"])
def test_an_emptied_cache_file_is_replaced(folder, suffix):
    assert not is_loaded_from_disk()
    (path,) = folder.rglob(f"*.{suffix}")
    path.write_bytes(b"")
    assert not is_loaded_from_disk()
    assert is_loaded_from_disk()


def test_a_kernel_that_another_process_saved_under_the_same_name_is_not_loaded(folder):
    first = kernel(doubled)
    first(4), first(0.25)
    for_whole_numbers, for_fractions = sorted(folder.rglob("*.nbc"))
    for_fractions.write_bytes(for_whole_numbers.read_bytes())
    assert kernel(doubled)(0.25) == 0.5
    mended = kernel(doubled)
    assert mended(0.25) == 0.5 and mended.stats.cache_hits


def test_on_a_full_disk_a_kernel_is_compiled_in_memory(folder, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", refuse)
    assert not is_loaded_from_disk()
    assert not list(folder.rglob("*.nb?"))


def test_in_a_read_only_install_a_kernel_is_compiled_in_memory(monkeypatch):
    def refuse(self):
        raise PermissionError

    monkeypatch.setattr(numba.core.caching._CacheLocator, "ensure_cache_path", refuse)
    assert not is_loaded_from_disk()
    assert not is_loaded_from_disk()
