import pytest

from stillme.vision import cpu


def v1(folder, time):
    return {f"{folder}/cpu.cfs_quota_us": time, f"{folder}/cpu.cfs_period_us": "100000"}


QUOTAS = {
    "a container": ("0::/", {"cpu.max": "200000 100000"}, 2),
    "no quota": ("0::/", {"cpu.max": "max 100000"}, None),
    "part of a core": ("0::/", {"cpu.max": "5000 100000"}, 1),
    "rounded up": ("0::/", {"cpu.max": "75000 50000"}, 2),
    "a service": ("0::/a.slice/b:c", {"a.slice/b:c/cpu.max": "300000 100000"}, 3),
    "a tighter parent": ("0::/a/b", {"a/cpu.max": "100 100", "a/b/cpu.max": "400 100"}, 1),
    "another's quota": ("0::/a", {"b/cpu.max": "100000 100000"}, None),
    "v1": ("4:memory:/m\n2:cpu,cpuacct:/a\n0::/", v1("cpu/a", "400000"), 4),
    "v1 in a container": ("2:cpu,cpuacct:/docker/f00d", v1("cpu", "200000"), 2),
    "v1, no quota": ("2:cpu:/", v1("cpu", "-1"), None),
    "v1, another controller": ("3:cpuset:/a\n2:cpu:/", v1("cpu/a", "100000"), None),
}


@pytest.mark.parametrize(("memberships", "files", "expected"), QUOTAS.values(), ids=QUOTAS)
def test_the_quota_is_read_from_the_cgroups(tmp_path, memberships, files, expected):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {"proc/self/cgroup": memberships, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert cpu.quota(tmp_path) == expected


def test_a_system_without_cgroups_has_no_quota(tmp_path):
    assert cpu.quota(tmp_path) is None


@pytest.mark.parametrize(("quota", "expected"), [(None, 64), (2, 2), (100, 64)])
def test_a_quota_only_lowers_the_count(monkeypatch, quota, expected):
    monkeypatch.setattr("os.process_cpu_count", lambda: 64)
    monkeypatch.setattr(cpu, "quota", lambda: quota)
    assert cpu.cores() == expected
