import stat

import pytest

from mistream import UsageError
from mistream_export.destination import building


def test_a_private_output_folder_stays_private(tmp_path):
    (output := tmp_path / "model").mkdir(0o700)
    (work := tmp_path / "work").mkdir()
    work.chmod(0o755)
    with building(work, output) as folder:
        (folder / "manifest.yaml").write_text("new")
    assert stat.S_IMODE(output.stat().st_mode) == 0o700
    assert (output / "manifest.yaml").read_text() == "new"


def test_a_model_that_another_run_wrote_meanwhile_is_not_replaced(tmp_path):
    output = tmp_path / "model"

    def slow_run():
        with building(tmp_path, output) as slow:
            (slow / "manifest.yaml").write_text("slow")
            with building(tmp_path, output) as quick:
                (quick / "manifest.yaml").write_text("quick")

    with pytest.raises(UsageError, match="another --output"):
        slow_run()
    assert (output / "manifest.yaml").read_text() == "quick"
