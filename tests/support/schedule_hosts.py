"""The parts of GitHub's, GitLab's and Azure's APIs that the generated jobs use, on loopback."""

import io
import json
import re
import threading
import zipfile
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit


@dataclass
class Run:
    """One run of a pipeline. Each artifact maps file names to bytes."""

    id: int
    pipeline: str
    from_fork: bool = False
    artifacts: dict = field(default_factory=dict)


@dataclass
class Proposal:
    id: int
    kind: str
    title: str
    body: str
    is_open: bool = True


class Host(ThreadingHTTPServer):
    """`routes` pairs a pattern with a function of the query and body, and of its groups."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.runs, self.proposals = [], []
        self.refused = "nothing"
        """A pattern of the requests that fail."""
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def weekly_runs(self, *, with_forks):
        own = (run for run in reversed(self.runs) if run.pipeline.endswith("-weekly"))
        return [run for run in own if with_forks or not run.from_fork]

    def open(self, *kinds):
        return [p for p in self.proposals if p.is_open and p.kind in kinds]

    def propose(self, kind, title, body):
        self.proposals.append(Proposal(len(self.proposals), kind, title, body))
        return self.proposals[-1].id

    def update(self, number, body, *, close):
        proposal = self.proposals[int(number)]
        proposal.body, proposal.is_open = body or proposal.body, not close
        return {}


class GitHub(Host):
    def routes(self):
        yield r"GET .*/actions/workflows/[^/]+/runs", self.list_runs
        yield r"GET .*/actions/runs/(\d+)/artifacts", self.list_artifacts
        yield r"GET /zip/(\d+)/(.+)", lambda _, n, name: zipped(self.runs[int(n)].artifacts[name])
        yield r"GET .*/issues", self.list_issues
        yield r"POST .*/(issues|pulls)", self.create
        yield r"PATCH .*/issues/(\d+)", self.edit

    def list_runs(self, _):
        # The filter by branch lets through a fork's branch of the same name.
        runs = [
            {"id": run.id, "event": "pull_request" if run.from_fork else "schedule"}
            for run in self.weekly_runs(with_forks=True)
        ]
        return {"workflow_runs": runs}

    def list_artifacts(self, _, run):
        listed = [
            {"name": name, "expired": False, "archive_download_url": f"{self.url}/zip/{run}/{name}"}
            for name in self.runs[int(run)].artifacts
        ]
        return {"artifacts": listed}

    def list_issues(self, _):
        return [
            {"number": p.id, "title": p.title}
            | ({"pull_request": {}} if p.kind == "request" else {})
            for p in self.open("request", "issue")
        ]

    def create(self, given, path):
        kind = "request" if path == "pulls" else "issue"
        return {"number": self.propose(kind, given["title"], given["body"])}

    def edit(self, given, number):
        return self.update(number, given.get("body"), close=given.get("state") == "closed")


class GitLab(Host):
    def routes(self):
        yield r"GET .*/pipelines", self.list_pipelines
        yield r"GET .*/pipelines/(\d+)/jobs", self.list_jobs
        yield r"GET .*/jobs/(\d+)/artifacts/(.+)", self.file
        yield r"GET .*/(issues|merge_requests)", self.list_open
        yield r"POST .*/(issues|merge_requests)", self.create
        yield r"PUT .*/(?:issues|merge_requests)/(\d+)", self.edit

    def list_pipelines(self, given):
        runs = self.weekly_runs(with_forks=given.get("source") != "schedule")
        return [{"id": run.id} for run in runs]

    def list_jobs(self, _, run):
        return [
            {"id": int(run), "name": name, "tag": False}
            | ({"artifacts_file": {"filename": "artifacts.zip"}} if files else {})
            for name, files in self.runs[int(run)].artifacts.items()
        ]

    def file(self, _, job, path):
        run = self.runs[int(job)]
        return run.artifacts[run.pipeline][path]

    def list_open(self, _, path):
        kind = "issue" if path == "issues" else "request"
        return [{"iid": p.id, "title": p.title} for p in self.open(kind)]

    def create(self, given, path):
        return {"iid": self.propose("issue" if path == "issues" else "request", given["title"], "")}

    def edit(self, given, number):
        close = given.get("state_event") == "close"
        return self.update(number, given.get("description"), close=close)


class Azure(Host):
    def routes(self):
        yield r"GET .*/build/definitions", lambda _: {"value": [{"id": 1}]}
        yield r"GET .*/build/builds", self.list_builds
        yield r"GET .*/build/builds/(\d+)/artifacts", self.list_artifacts
        yield r"GET /zip/(\d+)/(.+)", self.archive
        yield r"GET .*/pullrequests", self.list_open
        yield r"POST .*/pullrequests", self.create
        yield r"PATCH .*/pullrequests/(\d+)", self.edit

    def list_builds(self, given):
        runs = self.weekly_runs(with_forks=given.get("branchName") != "refs/heads/main")
        return {"value": [{"id": run.id} for run in runs]}

    def list_artifacts(self, _, run):
        listed = [
            {"name": name, "resource": {"downloadUrl": f"{self.url}/zip/{run}/{name}"}}
            for name in self.runs[int(run)].artifacts
        ]
        return {"value": listed}

    def archive(self, _, run, name):
        files = self.runs[int(run)].artifacts[name]
        return zipped({f"{name}/{path}": data for path, data in files.items()})

    def list_open(self, _):
        return {"value": [{"pullRequestId": p.id} for p in self.open("request")]}

    def create(self, given):
        return {"pullRequestId": self.propose("request", given["title"], given["description"])}

    def edit(self, given, number):
        close = given.get("status") == "abandoned"
        return self.update(number, given.get("description"), close=close)


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        url = urlsplit(self.path)
        line = f"{self.command} {unquote(url.path)}"
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        given = json.loads(body) if body.startswith("{") else dict(parse_qsl(body))
        for pattern, route in self.server.routes():
            if (match := re.fullmatch(pattern, line)) and not re.search(self.server.refused, line):
                return self.send(200, route(dict(parse_qsl(url.query)) | given, *match.groups()))
        return self.send(403, {"message": "Refused"})

    def send(self, status, reply):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

    do_GET = do_POST = do_PUT = do_PATCH = answer

    def log_message(self, *_):
        pass
