import subprocess
import sys


def test_schemathesis_finds_no_server_error_and_no_answer_outside_the_schema(own_server):
    server = own_server("--no-store")
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    options = f"--checks {checks} --max-examples 20 --seed 1 --phases examples,coverage,fuzzing --no-color"
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json", *options.split()]
    command += ["--header", f"Authorization: Bearer {server.token}", "--suppress-health-check", "all"]
    run = subprocess.run(command, cwd=server.folder, capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, run.stdout + run.stderr
    assert server.metric('mistream_records_total{status="200"}') > 0
    assert "failed" not in server.log.read_text()
