"""What an agent does with `olive-press mcp`. The arguments are the program, and the function to run."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import jsonschema
from mcp import Client, StdioServerParameters
from mcp.types import Implementation

PROGRAM = sys.argv[1]


class Agent:
    """Holds each request to its tool's schema. The client does that for each result."""

    def __init__(self, mode="auto"):
        server = StdioServerParameters(command=PROGRAM, args=["mcp"], env=dict(os.environ))
        self.strays = []
        who = Implementation(name="<b>Helper</b>", version="1")
        self.client = Client(server, client_info=who, mode=mode, message_handler=self.note)

    async def note(self, message):
        self.strays.append(message)

    async def __aenter__(self):
        await self.client.__aenter__()
        self.tools = {it.name: it for it in (await self.client.list_tools()).tools}
        return self

    async def __aexit__(self, *_):
        await self.client.__aexit__(None, None, None)
        assert not self.strays, "only the protocol's answers may reach standard output"

    async def call(self, tool, /, **arguments):
        jsonschema.validate(arguments, self.tools[tool].input_schema)
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result
        assert len(result.content[0].text) < 12_000
        return result.structured_content

    async def refused(self, tool, /, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error, result
        return result.structured_content["error"]

    async def follow(self, job):
        while not job["has_ended"]:
            job = await self.call("get_job", id=job["id"], wait_seconds=50)
        return job


def command(*arguments):
    return json.loads(subprocess.run([PROGRAM, "--json", *arguments], capture_output=True, check=False).stdout)


async def from_a_model_to_a_saved_one():
    async with Agent() as agent:
        assert all(it.description and it.output_schema for it in agent.tools.values())
        assert "`int8`" in agent.tools["make_recipe"].input_schema["properties"]["preset"]["description"]
        made = await agent.call("make_recipe", model="model", preset="int8", set={"passes.quantize.per_channel": True})
        assert made["check"]["can_run"], made
        assert made["recipe"]["passes"]["quantize"]["per_channel"]
        job = await agent.call("run_recipe", recipe=made["recipe"], data={"path": "data/test.tsv"})
        assert not job["has_ended"]
        assert "verdict" not in job

    # The job has outlived its agent. This one speaks the protocol as it was before it had `discover`.
    async with Agent("legacy") as agent:
        job = await agent.follow(job)
        shown = command("show", str(job["id"]))
        assert (job["status"], job["summary"], job["verdict"]) == ("completed", shown["summary"], shown["verdict"])
        compared = await agent.call("compare", ids=[job["id"]], max_quality_drop=50)
        assert [it["job"] for it in compared["models"]["items"]] == [None, job["id"]], compared
        assert "Accuracy" in compared["models"]["items"][1]["figures"], compared

        tried, rows, saved = await asyncio.gather(
            agent.call("try_model", id=job["id"], inputs=["bibo du"]),
            agent.call("list_disagreements", id=job["id"]),
            agent.call("save_model", id=job["id"], folder="saved"),
        )
        assert rows["rows"]["total"] == round(200 * (1 - shown["scores"]["agreement"]["value"]))
        assert "predict.py" in saved["files"]
        assert Path(saved["folder"]).samefile("saved")
        answer = json.loads(subprocess.check_output([sys.executable, "saved/predict.py", "bibo du"]))
        assert tried["answers"][0]["result"].startswith(answer["label"])
        assert (await agent.refused("save_model", id=job["id"], folder="saved"))["code"] == "not-empty"

        end = await agent.call("read_log", id=job["id"])
        log = Path(os.environ["OLIVE_PRESS_HOME"], "jobs/1/log.txt").read_text().splitlines()
        before = await agent.call("read_log", id=job["id"], offset=5)
        assert (end["lines"], before["lines"]) == (log[-40:], log[-45:-5])


async def within_its_limits():
    async with Agent() as agent:
        assert not [name for name in agent.tools if "delete" in name or "token" in name]
        first = await agent.call("list_passes")
        second = await agent.call("list_passes", offset=first["next_offset"])
        names = [it["name"] for it in command("passes")]
        assert [it["name"] for it in first["items"] + second["items"]] == names[:40]
        assert first["total"] == len(names)

        assert await agent.refused("get_job", id=99) == command("show", "99")["error"]
        assert await agent.refused("run_recipe", file="runs-code.json") == command("add", "runs-code.json")["error"]
        assert (await agent.call("check_recipe", file="runs-code.json"))["error"]["code"] == "runs-code"
        assert (await agent.refused("run_recipe", file="runs-code.json", trust=True))["code"] == "invalid-request"
        checked = await agent.call("check_recipe", file="misspelt-pass.json")
        assert (checked["can_run"], checked["problems"][0]["at"].split(".")[0]) == (False, "passes"), checked

        recipe = (await agent.call("make_recipe", model="tiny.onnx", preset="int8"))["recipe"]
        for name in [os.path.abspath("good.json"), "../../../olive-press.db"]:
            recipe["passes"]["quantize"] |= {"save_as_external_data": True, "external_data_name": name}
            assert (await agent.refused("run_recipe", recipe=recipe))["code"] == "not-for-agents"
        Path("secret.json").write_text(
            Path("good.json").read_text().replace("OnnxDynamicQuantization", "a-secret-of-ours")
        )
        said = json.dumps(await agent.call("check_recipe", file="secret.json"))
        assert "a-secret-of-ours" in json.dumps(command("check", "secret.json"))
        assert "a-secret-of-ours" not in said

        assert (await agent.refused("search_catalogue", words="tiny"))["code"] == "no-catalogue"
        command("catalogue", "update", "--from", ".")
        (found,) = (await agent.call("search_catalogue", words="good.json int8"))["items"]
        (file,) = (await agent.call("copy_recipe", name=found["name"]))["files"]
        assert (found["runs_here"], (await agent.call("check_recipe", file=file))["can_run"]) == ("yes", True)

        job = await agent.call("optimize", model="tiny.onnx", provider="cpu")
        while (await agent.call("list_jobs"))["total"] == 1:
            assert not (await agent.call("get_job", id=job["id"], wait_seconds=1))["has_ended"]
        assert (await agent.call("cancel_job", id=job["id"]))["status"] == "cancelled"
        machine = await agent.call("describe_machine")
        assert any(it["name"] == "cpu" and it["usable"] for it in machine["providers"]), machine


asyncio.run(globals()[sys.argv[2]]())
