"""A made-up five-a-side league: teams, matches and referees. Held out: tune no prompt on it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import ClassVar, Literal

from planexec_kit.runtime.tools import ToolError, tool
from planexec_kit.scenarios.world import World, find, serial

Offence = Literal["yellow_cards", "red_card", "misconduct"]


@dataclass(frozen=True)
class Team:
    name: str
    captain: str
    home_ground: str
    points: int
    fees_owed: int


@dataclass(frozen=True)
class Player:
    name: str
    team: str
    goals: int
    yellow_cards: int


@dataclass(frozen=True)
class Match:
    match_id: str
    week: int
    date: str
    home_team: str
    away_team: str
    ground: str
    referee: str | None = None
    report: str = ""  # the referee's, once the match is played


@dataclass(frozen=True)
class Ground:
    name: str
    pitch: Literal["playable", "waterlogged"]
    hire_fee: int
    next_free_date: str


@dataclass(frozen=True)
class Referee:
    name: str
    level: Literal["senior", "trainee"]
    fee: int


@dataclass(frozen=True)
class Appointment:
    appointment_number: str
    referee: str
    fee: int


@dataclass(frozen=True)
class Suspension:
    case_number: str
    player: str
    matches: int


ASHBY, BROOK, CINDER = "Ashby Rovers", "Brook Athletic", "Cinder Hill"
DUNMORE, EASTGATE, FOXLEY = "Dunmore Town", "Eastgate United", "Foxley Wanderers"
TEAMS = (
    Team(ASHBY, "Tomas Vidal", "Mill Lane", 13, 0),
    Team(BROOK, "Leila Haddad", "Gasworks Field", 16, 45),
    Team(CINDER, "Owen Pryce", "Quarry Park", 4, 120),
    Team(DUNMORE, "Sana Iqbal", "Abbey Green", 7, 0),
    Team(EASTGATE, "Kenji Mori", "Long Meadow", 3, 80),
    Team(FOXLEY, "Greta Lund", "Weir Road", 10, 0),
)
PLAYERS = (
    Player("Tomas Vidal", ASHBY, 6, 1),
    Player("Jonas Weber", ASHBY, 2, 4),
    Player("Amara Diallo", ASHBY, 8, 0),
    Player("Piet Jansen", ASHBY, 0, 2),
    Player("Rosa Marin", ASHBY, 3, 1),
    Player("Leila Haddad", BROOK, 7, 0),
    Player("Dario Conti", BROOK, 4, 3),
    Player("Ingrid Solberg", BROOK, 12, 1),
    Player("Caleb Stone", BROOK, 0, 2),
    Player("Mei Tanaka", BROOK, 9, 0),
    Player("Owen Pryce", CINDER, 3, 2),
    Player("Marek Dudek", CINDER, 1, 3),
    Player("Tess Whitlock", CINDER, 5, 0),
    Player("Anil Kapoor", CINDER, 2, 1),
    Player("Zoe Farrell", CINDER, 0, 0),
    Player("Sana Iqbal", DUNMORE, 5, 2),
    Player("Bruno Teixeira", DUNMORE, 3, 6),
    Player("Hugo Laurent", DUNMORE, 6, 4),
    Player("Nadia Petrov", DUNMORE, 1, 5),
    Player("Eli Rosen", DUNMORE, 0, 0),
    Player("Kenji Mori", EASTGATE, 4, 1),
    Player("Felix Amadi", EASTGATE, 2, 3),
    Player("Clara Voss", EASTGATE, 3, 0),
    Player("Samir Aziz", EASTGATE, 0, 2),
    Player("Bea Quinn", EASTGATE, 1, 1),
    Player("Greta Lund", FOXLEY, 7, 1),
    Player("Nico Brandt", FOXLEY, 5, 2),
    Player("Ada Okoye", FOXLEY, 4, 0),
    Player("Luca Ferri", FOXLEY, 2, 3),
    Player("Maya Singh", FOXLEY, 0, 0),
)
ROUGH = "Piet Jansen was booked for dissent. Dario Conti was sent off for a late tackle."
CALM = "No incidents."
MATCHES = (
    Match("M-61", 6, "2026-09-05", ASHBY, BROOK, "Mill Lane", "Ruth Hollis", ROUGH),
    Match("M-62", 6, "2026-09-05", CINDER, DUNMORE, "Quarry Park", "Wen Zhao", CALM),
    Match("M-63", 6, "2026-09-05", EASTGATE, FOXLEY, "Long Meadow", "Imran Sethi", CALM),
    Match("M-71", 7, "2026-09-12", BROOK, CINDER, "Gasworks Field"),
    Match("M-72", 7, "2026-09-12", DUNMORE, EASTGATE, "Abbey Green", "Ruth Hollis"),
    Match("M-73", 7, "2026-09-12", FOXLEY, ASHBY, "Weir Road"),
    Match("M-81", 8, "2026-09-19", ASHBY, DUNMORE, "Mill Lane"),
    Match("M-82", 8, "2026-09-19", CINDER, FOXLEY, "Quarry Park", "Pavel Novak"),
    Match("M-83", 8, "2026-09-19", EASTGATE, BROOK, "Long Meadow"),
)
GROUNDS = (
    Ground("Mill Lane", "playable", 60, "2026-10-03"),
    Ground("Gasworks Field", "playable", 55, "2026-09-27"),
    Ground("Quarry Park", "waterlogged", 48, "2026-10-14"),
    Ground("Abbey Green", "playable", 70, "2026-09-30"),
    Ground("Long Meadow", "waterlogged", 42, "2026-10-21"),
    Ground("Weir Road", "playable", 64, "2026-10-17"),
)
REFEREES = (
    Referee("Ruth Hollis", "senior", 40),
    Referee("Imran Sethi", "trainee", 24),
    Referee("Carla Duarte", "senior", 36),
    Referee("Pavel Novak", "senior", 33),
    Referee("Wen Zhao", "senior", 44),
)


def iso_date(text: str) -> str:
    try:
        return date.fromisoformat(text.strip()).isoformat()
    except ValueError:
        raise ToolError(f'"{text[:80]}" is not a valid date.') from None


class League(World):
    """Six teams of five. Week 6 has been played, and weeks 7 and 8 are to come."""

    FAULTS: ClassVar[Mapping[str, str]] = {
        "grounds_timeout": "get_ground times out.",
        "fixtures_locked": "No match can be rescheduled.",
        "register_closed": "No player can be suspended.",
        "zhao_away": "Wen Zhao cannot be appointed.",
        "brandt_unreachable": "A text to Nico Brandt is not delivered.",
    }

    def __init__(self, faults: str | Iterable[str] = ()) -> None:
        super().__init__(faults)
        self.matches = {match.match_id: match for match in MATCHES}
        self.texts: dict[str, str] = {}  # player -> the last text that they were sent
        self.tools = [
            tool(self.list_teams),
            tool(self.get_team),
            tool(self.list_players),
            tool(self.get_player),
            tool(self.list_matches),
            tool(self.get_match),
            tool(self.get_ground),
            tool(self.list_free_referees),
            tool(writes=True)(self.assign_referee),
            tool(writes=True)(self.reschedule_match),
            tool(writes=True)(self.suspend_player),
            tool(writes=True)(self.text_player),
        ]

    def list_teams(self) -> list[Team]:
        """List every team in the league."""
        return list(TEAMS)

    def get_team(self, name: str) -> Team:
        """Get a team by its name."""
        return find({team.name: team for team in TEAMS}, name, "team")[1]

    def list_players(self, team: str) -> list[Player]:
        """List a team's players, with their goals and cards this season."""
        name = self.get_team(team).name
        return [player for player in PLAYERS if player.team == name]

    def get_player(self, name: str) -> Player:
        """Get a player by their full name."""
        return find({player.name: player for player in PLAYERS}, name, "player")[1]

    def list_matches(self, week: int) -> list[Match]:
        """List the matches in one week of the season."""
        return [match for match in self.matches.values() if match.week == week]

    def get_match(self, match_id: str) -> Match:
        """Get a match by its id, with the referee's report if it has been played."""
        return find(self.matches, match_id, "match")[1]

    def get_ground(self, name: str) -> Ground:
        """Get a ground's pitch condition, hire fee for one match, and next free date."""
        if "grounds_timeout" in self.faults:
            raise TimeoutError("The council's grounds service did not respond.")
        return find({ground.name: ground for ground in GROUNDS}, name, "ground")[1]

    def list_free_referees(self, on_date: str) -> list[Referee]:
        """List the referees who have no match on a date (YYYY-MM-DD)."""
        day = iso_date(on_date)
        busy = {match.referee for match in self.matches.values() if match.date == day}
        return [referee for referee in REFEREES if referee.name not in busy]

    def assign_referee(self, match_id: str, referee: str) -> Appointment:
        """Appoint a referee, by full name, to a match. This replaces any earlier appointment."""
        match = self._unplayed(match_id)
        name, chosen = find({each.name: each for each in REFEREES}, referee, "referee")
        if chosen not in self.list_free_referees(match.date):
            raise ToolError(f"{name} already has a match on {match.date}.")
        if name == "Wen Zhao" and "zhao_away" in self.faults:
            raise ToolError(f"{name} is not accepting appointments.")
        self.matches[match.match_id] = replace(match, referee=name)
        self.effects.append(effect := f"assigned {name} to {match.match_id}")
        return Appointment(serial("AP", effect), name, chosen.fee)

    def reschedule_match(self, match_id: str, new_date: str) -> Match:
        """Move a match to another date (YYYY-MM-DD)."""
        match = replace(self._unplayed(match_id), date=iso_date(new_date))
        if "fixtures_locked" in self.faults:
            raise ToolError("The fixture list is locked by the county association.")
        self.matches[match.match_id] = match
        self.effects.append(f"moved {match.match_id} to {match.date}")
        return match

    def suspend_player(self, name: str, offence: Offence, matches: int) -> Suspension:
        """Ban a player for a number of matches."""
        name = self.get_player(name).name
        if matches < 1:
            raise ToolError("A ban lasts at least one match.")
        if "register_closed" in self.faults:
            raise ToolError("The disciplinary register is closed. The ban was not recorded.")
        self.effects.append(effect := f"suspended {name} for {matches} ({offence})")
        return Suspension(serial("DC", effect), name, matches)

    def text_player(self, name: str, text: str) -> str:
        """Send a text message to a player or captain, by their full name."""
        name = self.get_player(name).name
        if not text.strip():
            raise ToolError("The message is empty.")
        if name == "Nico Brandt" and "brandt_unreachable" in self.faults:
            raise ToolError(f"Not delivered: the number for {name} is no longer in service.")
        self.texts[name] = text
        self.effects.append(f"texted {name}")
        return f"Delivered to {name}."

    def _unplayed(self, match_id: str) -> Match:
        match = self.get_match(match_id)
        if match.report:
            raise ToolError(f"Match {match.match_id} has already been played.")
        return match
