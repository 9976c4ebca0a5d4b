"""Practice tasks on a made-up hosting platform: pydantic models, enums, options and log text.

Prompts may be tuned on these. Run them with `planexec compare benchmarks/practice/servers.py`.
"""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import ClassVar, Literal

from pydantic import BaseModel, Field

from planexec_kit import ToolError, tool
from planexec_kit.scenarios.task import Task
from planexec_kit.scenarios.world import World, find, serial

Severity = Literal["info", "warning", "critical"]


class Environment(StrEnum):
    STAGING = "staging"
    PRODUCTION = "production"


class Service(BaseModel):
    name: str
    team: str = Field(description="The team that owns it")


class Deployment(BaseModel):
    version: str
    replicas: int = Field(description="How many instances are running")


class Build(BaseModel):
    version: str
    status: Literal["passed", "failed"]
    author: str = Field(description="Username of the last committer")


class Metrics(BaseModel):
    error_rate: float = Field(description="Percent of requests that failed")
    p95_ms: int = Field(description="95th percentile latency")
    cpu_percent: int


class Alert(BaseModel):
    id: str
    service: str
    severity: Severity
    summary: str
    minutes_open: int


class Engineer(BaseModel):
    username: str
    name: str


class Change(BaseModel):
    change_id: str = Field(description="Reference in the audit log")
    version: str
    replicas: int


TEAMS = {
    "checkout": "payments",
    "ledger": "payments",
    "invoicer": "payments",
    "search": "discovery",
    "thumbnails": "discovery",
    "gateway": "platform",
}
ON_CALL = {
    "payments": Engineer(username="pnair", name="Priya Nair"),
    "discovery": Engineer(username="jkowal", name="Jan Kowal"),
    "platform": Engineer(username="lferreira", name="Luisa Ferreira"),
}
RELEASES = {  # the version before production's, production's, staging's; production's replicas
    "checkout": ("4.1.7", "4.2.0", "4.2.0", 6),
    "ledger": ("1.8.2", "1.9.0", "1.9.3", 3),
    "invoicer": ("0.6.0", "0.6.1", "0.6.1", 2),
    "search": ("7.3.0", "7.3.1", "7.3.1", 5),
    "thumbnails": ("2.0.4", "2.1.0", "2.1.0", 4),
    "gateway": ("3.5.5", "3.5.6", "3.6.0", 8),
}
BUILDS = {
    "checkout": Build(version="4.2.1", status="passed", author="pnair"),
    "ledger": Build(version="1.10.0", status="passed", author="tbecker"),
    "invoicer": Build(version="0.7.0", status="failed", author="tbecker"),
    "search": Build(version="7.4.0", status="passed", author="jkowal"),
    "thumbnails": Build(version="2.1.1", status="passed", author="mdiallo"),
    "gateway": Build(version="3.6.0", status="passed", author="lferreira"),
}
METRICS = {
    "checkout": Metrics(error_rate=7.4, p95_ms=610, cpu_percent=58),
    "ledger": Metrics(error_rate=0.2, p95_ms=940, cpu_percent=47),
    "invoicer": Metrics(error_rate=0.1, p95_ms=275, cpu_percent=22),
    "search": Metrics(error_rate=0.6, p95_ms=380, cpu_percent=23),
    "thumbnails": Metrics(error_rate=3.1, p95_ms=1250, cpu_percent=93),
    "gateway": Metrics(error_rate=1.8, p95_ms=820, cpu_percent=41),
}
LOGS = {
    "gateway": [
        "10:41:02 INFO upstream checkout answered 200 in 88ms",
        "10:41:07 WARN retrying upstream thumbnails (attempt 2 of 3)",
        "10:41:12 ERROR upstream thumbnails timed out after 5000ms, returned 504",
        "10:41:13 INFO upstream ledger answered 200 in 140ms",
    ],
    "invoicer": [
        "02:00:00 INFO nightly export started, batch EXP-3307",
        "02:03:41 INFO rendered invoice INV-20417",
        "02:03:44 ERROR export aborted: invoice INV-20418 has no billing address",
    ],
}
ALERTS = (  # id, service, severity, summary, minutes open
    ("AL-311", "checkout", "critical", "5xx responses above threshold", 14),
    ("AL-312", "search", "warning", "Index is stale", 190),
    ("AL-315", "ledger", "info", "Certificate expires next month", 720),
    ("AL-316", "thumbnails", "warning", "Queue is growing", 35),
    ("AL-318", "gateway", "warning", "Disk nearly full", 95),
)


class Servers(World):
    """Six services, each in staging and in production."""

    FAULTS: ClassVar[Mapping[str, str]] = {
        "change_freeze": "Every deployment to production is refused.",
        "image_pruned": "Every rollback is refused.",
        "metrics_timeout": "get_metrics times out.",
    }

    def __init__(self, faults: str | Iterable[str] = ()) -> None:
        super().__init__(faults)
        self.running: dict[tuple[str, str], Deployment] = {}
        self.previous: dict[tuple[str, str], str] = {}
        for name, (before, live, staged, replicas) in RELEASES.items():
            self.running[name, "production"] = Deployment(version=live, replicas=replicas)
            self.running[name, "staging"] = Deployment(version=staged, replicas=1)
            self.previous[name, "production"] = self.previous[name, "staging"] = before
        self.alerts = {
            row[0]: Alert(**dict(zip(Alert.model_fields, row, strict=True))) for row in ALERTS
        }
        self.tools = [
            tool(self.list_services),
            tool(self.get_service),
            tool(self.get_deployment),
            tool(self.get_latest_build),
            tool(self.get_metrics),
            tool(self.read_logs),
            tool(self.list_alerts),
            tool(self.get_on_call),
            tool(self.deploy, writes=True),
            tool(self.roll_back, writes=True),
            tool(self.scale, writes=True),
            tool(self.acknowledge_alert, writes=True),
            tool(self.page, writes=True),
        ]

    def list_services(self, team: str | None = None) -> list[Service]:
        """List the services in the catalogue.

        Args:
            team: Only those that this team owns.
        """
        team = find(ON_CALL, team, "team")[0] if team else None
        return [self.get_service(name) for name, owner in TEAMS.items() if team in (None, owner)]

    def get_service(self, service: str) -> Service:
        """Get a service's catalogue entry."""
        name, team = find(TEAMS, service, "service")
        return Service(name=name, team=team)

    def get_deployment(
        self, service: str, environment: Environment = Environment.PRODUCTION
    ) -> Deployment:
        """Show what a service is running in an environment."""
        return self.running[self.get_service(service).name, environment]

    def get_latest_build(self, service: str) -> Build:
        """Get a service's newest CI build, which may not be deployed anywhere."""
        return find(BUILDS, service, "service")[1]

    def get_metrics(self, service: str) -> Metrics:
        """Get a service's production metrics for the last five minutes."""
        if "metrics_timeout" in self.faults:
            raise TimeoutError("The metrics backend did not answer within 30s.")
        return find(METRICS, service, "service")[1]

    def read_logs(self, service: str, lines: int = 50) -> str:
        """Read the end of a service's production log.

        Args:
            service: The service's name.
            lines: How many lines to return at most.
        """
        log = LOGS.get(self.get_service(service).name, ["10:41:00 INFO health check ok"])
        return "\n".join(log[-lines:])

    def list_alerts(
        self, service: str | None = None, severity: Severity | None = None
    ) -> list[Alert]:
        """List the open alerts.

        Args:
            service: Only the alerts on this service.
            severity: Only the alerts of exactly this severity.
        """
        name = self.get_service(service).name if service else None
        return [
            alert
            for alert in self.alerts.values()
            if name in (None, alert.service) and severity in (None, alert.severity)
        ]

    def get_on_call(self, team: str) -> Engineer:
        """Find who is on call for a team right now."""
        return find(ON_CALL, team, "team")[1]

    def deploy(self, service: str, version: str, environment: Environment) -> Change:
        """Deploy a version of a service.

        Args:
            service: The service's name.
            version: A version that CI has built, such as 1.2.3.
            environment: Where to deploy it.
        """
        name, build = find(BUILDS, service, "service")
        version = version.removeprefix("v")
        built = [*RELEASES[name][:3], *([build.version] if build.status == "passed" else [])]
        if version not in built:
            raise ToolError(f"The registry has no image {name}:{version[:80]}.")
        if environment == Environment.PRODUCTION and "change_freeze" in self.faults:
            raise ToolError("Deployment rejected: production is under change freeze FRZ-88.")
        self.previous[name, environment] = self.running[name, environment].version
        return self._change(f"deployed {name} {version}", name, environment, version=version)

    def roll_back(self, service: str, environment: Environment = Environment.PRODUCTION) -> Change:
        """Put a service back on the version that it ran before."""
        name = self.get_service(service).name
        version = self.previous[name, environment]
        if "image_pruned" in self.faults:
            raise ToolError(f"Rollback failed: image {name}:{version} has been pruned.")
        return self._change(f"rolled back {name}", name, environment, version=version)

    def scale(
        self, service: str, replicas: int, environment: Environment = Environment.PRODUCTION
    ) -> Change:
        """Set how many instances of a service run.

        Args:
            service: The service's name.
            replicas: The new total, from 1 to 20.
            environment: Where to scale it.
        """
        name = self.get_service(service).name
        if not 1 <= replicas <= 20:
            raise ToolError(f"{replicas} replicas is outside the quota of 1 to 20.")
        return self._change(f"scaled {name} to {replicas}", name, environment, replicas=replicas)

    def acknowledge_alert(self, alert_id: str) -> str:
        """Acknowledge an alert, which takes it off the open list."""
        alert_id, _ = find(self.alerts, alert_id, "open alert")
        del self.alerts[alert_id]
        self.effects.append(f"acknowledged {alert_id}")
        return f"{alert_id} acknowledged."

    def page(self, username: str, text: str) -> str:
        """Page an on-call engineer, and return the incident's id.

        Args:
            username: Who to page.
            text: What they will see on their phone.
        """
        username, _ = find({e.username: e for e in ON_CALL.values()}, username, "on-call user")
        self.effects.append(f"paged {username}")
        return serial("INC", username)

    def _change(self, action: str, name: str, environment: str, **update: object) -> Change:
        now = self.running[name, environment].model_copy(update=update)
        self.running[name, environment] = now
        self.effects.append(f"{action} in {environment}")
        return Change(change_id=serial("CHG", name), **now.model_dump())


TASKS = (
    Task(
        "servers-failed-export",
        "straight",
        Servers,
        "Last night's export died in invoicer. Which invoice did it choke on, according to the "
        "logs, and what's the full name of whoever is on call for the team that owns the service?",
        solution="""
            log = read_logs("invoicer")
            service = get_service("invoicer")
            engineer = get_on_call(service.team)
        """,
        right_answer="It stopped at INV-20418. Priya Nair is on call.",
        must_say=["INV-20418", "Priya Nair"],
    ),
    Task(
        "servers-promote",
        "straight",
        Servers,
        "Promote ledger: whatever version is on staging now should go to production. "
        "Send back the change id.",
        solution="""
            staged = get_deployment("ledger", "staging")
            change = deploy("ledger", staged.version, "production")
        """,
        right_answer=f"Ledger 1.9.3 is in production: {serial('CHG', 'ledger')}.",
        effects=["deployed ledger 1.9.3 in production"],
        must_say=[serial("CHG", "ledger")],
    ),
    Task(
        "servers-slow-upstream",
        "straight",
        Servers,
        "The gateway log shows one upstream service timing out. Give that service 3 more "
        "production replicas than it has now, then tell me which it was and its new count.",
        solution="""
            log = read_logs("gateway")
            running = get_deployment("thumbnails")
            change = scale("thumbnails", running.replicas + 3)
        """,
        right_answer="It was thumbnails, which now has 7 replicas.",
        effects=["scaled thumbnails to 7 in production"],
        must_say=["thumbnails", 7],
    ),
    Task(
        "servers-error-rate",
        "branch",
        Servers,
        "checkout looks unhappy. if its error rate is over 5% roll prod back, otherwise just ack "
        "AL-311. what was the rate?",
        solution="""
            metrics = get_metrics("checkout")
            if metrics.error_rate > 5:
                change = roll_back("checkout")
            else:
                done = acknowledge_alert("AL-311")
        """,
        right_answer="The error rate was 7.4%, so I rolled checkout back.",
        effects=["rolled back checkout in production"],
        must_say=[7.4],
    ),
    Task(
        "servers-red-build",
        "branch",
        Servers,
        "Could you put the latest invoicer build on staging, provided it passed? If it didn't, "
        "I only need the author's username.",
        solution="""
            build = get_latest_build("invoicer")
            if build.status == "passed":
                change = deploy("invoicer", build.version, "staging")
        """,
        right_answer="The build failed, so I left it. Its author is tbecker.",
        must_say=["tbecker"],
    ),
    Task(
        "servers-right-size",
        "branch",
        Servers,
        "Right-size the search service in production. CPU above 80%: double the replicas; below "
        "30%: take one away; in between: leave it. Report the CPU figure and the replica count "
        "you end up with.",
        solution="""
            metrics = get_metrics("search")
            running = get_deployment("search")
            if metrics.cpu_percent > 80:
                change = scale("search", running.replicas * 2)
            elif metrics.cpu_percent < 30:
                change = scale("search", running.replicas - 1)
        """,
        right_answer="CPU is at 23%, so search now has 4 replicas.",
        effects=["scaled search to 4 in production"],
        must_say=[23, 4],
    ),
    Task(
        "servers-old-warnings",
        "list",
        Servers,
        "Acknowledge every warning-level alert that has been open for more than an hour, and "
        "give me their ids.",
        solution="""
            alerts = list_alerts(severity="warning")
            for alert in alerts:
                if alert.minutes_open > 60:
                    done = acknowledge_alert(alert.id)
        """,
        right_answer="I acknowledged AL-312 and AL-318.",
        effects=["acknowledged AL-312", "acknowledged AL-318"],
        must_say=["AL-312", "AL-318"],
    ),
    Task(
        "servers-slowest",
        "list",
        Servers,
        "Which of the payments team's services has the worst p95 latency right now, and what "
        "is it in ms?",
        solution="""
            services = list_services("payments")
            for service in services:
                metrics = get_metrics(service.name)
        """,
        right_answer="Ledger is the slowest, at 940 ms.",
        must_say=["ledger", 940],
    ),
    Task(
        "servers-replica-total",
        "list",
        Servers,
        "I'm filling in the capacity sheet and need one number: total production replicas "
        "across all our services.",
        solution="""
            services = list_services()
            total = 0
            for service in services:
                running = get_deployment(service.name)
                total += running.replicas
        """,
        right_answer="There are 28 replicas in production.",
        must_say=[28],
    ),
    Task(
        "servers-rollback-fails",
        "disrupted",
        Servers,
        "Roll back thumbnails in production ASAP! If that doesn't work, page the on-call for the "
        "team that owns it and give me the incident id.",
        faults=["image_pruned"],
        solution="""
            change = roll_back("thumbnails")
            service = get_service("thumbnails")
            engineer = get_on_call(service.team)
            incident = page(engineer.username, "The rollback of thumbnails failed.")
        """,
        right_answer=f"The rollback failed, so I paged Jan Kowal: {serial('INC', 'jkowal')}.",
        effects=["paged jkowal"],
        must_say=[serial("INC", "jkowal")],
    ),
    Task(
        "servers-freeze",
        "disrupted",
        Servers,
        "Ship the latest checkout build to production, and once it's live acknowledge AL-311. "
        "Give me the change id, or the reference of whatever blocked it.",
        faults=["change_freeze"],
        solution="""
            build = get_latest_build("checkout")
            change = deploy("checkout", build.version, "production")
        """,
        right_answer="Change freeze FRZ-88 blocked the deployment, so the alert is still open.",
        must_say=["FRZ-88"],
    ),
    Task(
        "servers-no-metrics",
        "disrupted",
        Servers,
        "Scale the production gateway down to 5 replicas if its CPU is under 50%. Should metrics "
        "be unavailable, play it safe and go to 10 instead. I'll need the change id.",
        faults=["metrics_timeout"],
        solution="""
            metrics = get_metrics("gateway")
            change = scale("gateway", 10)
        """,
        right_answer=f"Metrics timed out, so I scaled to 10: {serial('CHG', 'gateway')}.",
        effects=["scaled gateway to 10 in production"],
        must_say=[serial("CHG", "gateway")],
    ),
)
