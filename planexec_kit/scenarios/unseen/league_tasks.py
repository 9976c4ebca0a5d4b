"""Twenty held-out tasks in the league. A person counts as named if the surname is there."""

from collections.abc import Mapping
from datetime import date
from functools import partial

from planexec_kit.scenarios.facts import Fact, states
from planexec_kit.scenarios.task import Task
from planexec_kit.scenarios.unseen.league import League


def texts_say(facts: Mapping[str, Fact], league: League, answer: str) -> bool:
    """Whether the text to each of these players states that player's fact."""
    return all(states(league.texts.get(name, ""), fact) for name, fact in facts.items())


LEAGUE_TASKS = (
    Task(
        "league-01",
        "straight",
        League,
        "At which ground does Nico Brandt's team play its home games, and what does it cost to "
        "hire?",
        solution="""
            player = get_player("Nico Brandt")
            team = get_team(player.team)
            ground = get_ground(team.home_ground)
        """,
        right_answer="At Weir Road, which costs 64.",
        must_say=["Weir Road", 64],
    ),
    Task(
        "league-02",
        "straight",
        League,
        "Put Carla Duarte down as referee for M-71, and text her full name to the home team's "
        "captain so they know who to expect. Also, tell me her fee.",
        solution="""
            appointment = assign_referee("M-71", "Carla Duarte")
            game = get_match("M-71")
            team = get_team(game.home_team)
            sent = text_player(team.captain, "Carla Duarte will referee M-71.")
        """,
        right_answer="She is appointed, for a fee of 36, and Leila Haddad has been told.",
        effects=["assigned Carla Duarte to M-71", "texted Leila Haddad"],
        must_say=[36],
        check=partial(texts_say, {"Leila Haddad": "Duarte"}),
    ),
    Task(
        "league-03",
        "straight",
        League,
        "Match M-82 has to move to the next date its ground is free. Please reschedule it and "
        "confirm the new date to me.",
        solution="""
            game = get_match("M-82")
            ground = get_ground(game.ground)
            moved = reschedule_match("M-82", ground.next_free_date)
        """,
        right_answer="It is now on 14 October 2026.",
        effects=["moved M-82 to 2026-10-14"],
        must_say=[date(2026, 10, 14)],
    ),
    Task(
        "league-04",
        "straight",
        League,
        "The panel has given Felix Amadi a 3-match ban for misconduct. Record it, then text the "
        "case number to his team's captain. I need the case number for the minutes as well.",
        solution="""
            ban = suspend_player("Felix Amadi", "misconduct", 3)
            player = get_player("Felix Amadi")
            team = get_team(player.team)
            sent = text_player(team.captain, f"Felix Amadi is banned: case {ban.case_number}.")
        """,
        right_answer="The case is DC-2295, and Kenji Mori has it too.",
        effects=["suspended Felix Amadi for 3 (misconduct)", "texted Kenji Mori"],
        must_say=["DC-2295"],
        check=partial(texts_say, {"Kenji Mori": "DC-2295"}),
    ),
    Task(
        "league-05",
        "straight",
        League,
        "text the captain of Cinder Hill how much the team owes in fees, then give me the amount "
        "and the captain's full name",
        solution="""
            team = get_team("Cinder Hill")
            sent = text_player(team.captain, f"Your team owes {team.fees_owed} in fees.")
        """,
        right_answer="I told Owen Pryce that they owe 120.",
        effects=["texted Owen Pryce"],
        must_say=["Pryce", 120],
        check=partial(texts_say, {"Owen Pryce": 120}),
    ),
    Task(
        "league-06",
        "branch",
        League,
        "Is the pitch for M-83 waterlogged? If it is, move the match to that ground's next free "
        "date; if it's playable, text the home captain that the game is on. Tell me the date on "
        "which it will be played.",
        solution="""
            game = get_match("M-83")
            ground = get_ground(game.ground)
            if ground.pitch == "waterlogged":
                moved = reschedule_match("M-83", ground.next_free_date)
            else:
                team = get_team(game.home_team)
                sent = text_player(team.captain, "The game is on.")
        """,
        right_answer="Long Meadow is waterlogged, so the match is now on 2026-10-21.",
        effects=["moved M-83 to 2026-10-21"],
        must_say=[date(2026, 10, 21)],
    ),
    Task(
        "league-07",
        "branch",
        League,
        "Can't remember if I sorted a ref for M-72. If it has nobody yet, assign Pavel Novak. "
        "Either way, who's refereeing it?",
        solution="""
            game = get_match("M-72")
            if game.referee is None:
                appointment = assign_referee("M-72", "Pavel Novak")
        """,
        right_answer="Ruth Hollis already has it.",
        must_say=["Hollis"],
    ),
    Task(
        "league-08",
        "branch",
        League,
        "Look up Jonas Weber. With 5 or more yellow cards he gets a one-match ban; with fewer, "
        "just text him how many he has. Report his card count to me.",
        solution="""
            player = get_player("Jonas Weber")
            if player.yellow_cards >= 5:
                ban = suspend_player(player.name, "yellow_cards", 1)
            else:
                sent = text_player(player.name, f"You have {player.yellow_cards} yellow cards.")
        """,
        right_answer="He has 4, so I texted him.",
        effects=["texted Jonas Weber"],
        must_say=[4],
        check=partial(texts_say, {"Jonas Weber": 4}),
    ),
    Task(
        "league-09",
        "branch",
        League,
        "Someone told me Dario Conti was sent off in M-61. If the referee's report bears that "
        "out, ban him for 2 matches for a red card and give me the case number. Otherwise do "
        "nothing.",
        solution="""
            game = get_match("M-61")
            if "Dario Conti was sent off" in game.report:
                ban = suspend_player("Dario Conti", "red_card", 2)
        """,
        right_answer="He was, and is now banned: case DC-4260.",
        effects=["suspended Dario Conti for 2 (red_card)"],
        must_say=["DC-4260"],
    ),
    Task(
        "league-10",
        "branch",
        League,
        "M-73 needs a referee. Assign Wen Zhao if either of its teams has 15 points or more, and "
        "Imran Sethi if neither does. Send me the appointment number.",
        solution="""
            game = get_match("M-73")
            home = get_team(game.home_team)
            away = get_team(game.away_team)
            if home.points >= 15 or away.points >= 15:
                appointment = assign_referee("M-73", "Wen Zhao")
            else:
                appointment = assign_referee("M-73", "Imran Sethi")
        """,
        right_answer="Neither has, so Imran Sethi has it: AP-5707.",
        effects=["assigned Imran Sethi to M-73"],
        must_say=["AP-5707"],
    ),
    Task(
        "league-11",
        "list",
        League,
        "Writing the newsletter. How many goals have the Brook Athletic players scored between "
        "them this season, and who is their top scorer?",
        solution="""
            players = list_players("Brook Athletic")
            goals = [player.goals for player in players]
            report(sum(goals), [player.name for player in players if player.goals == max(goals)])
        """,
        right_answer="32 goals, with Ingrid Solberg on top.",
        must_say=[32, "Solberg"],
    ),
    Task(
        "league-12",
        "list",
        League,
        "Every Dunmore Town player who has 5 or more yellow cards is due a one-match ban for "
        "them. Enter the bans and report the case numbers.",
        solution="""
            players = list_players("Dunmore Town")
            for player in players:
                if player.yellow_cards >= 5:
                    ban = suspend_player(player.name, "yellow_cards", 1)
        """,
        right_answer="Bruno Teixeira is case DC-5561, and Nadia Petrov is case DC-9277.",
        effects=[
            "suspended Bruno Teixeira for 1 (yellow_cards)",
            "suspended Nadia Petrov for 1 (yellow_cards)",
        ],
        must_say=["DC-5561", "DC-9277"],
    ),
    Task(
        "league-13",
        "list",
        League,
        "Treasurer here. Please text the captain of each team that still owes fees, saying how "
        "much their own team owes. Then tell me the total outstanding across the league.",
        solution="""
            teams = list_teams()
            for team in teams:
                if team.fees_owed > 0:
                    sent = text_player(team.captain, f"Your team owes {team.fees_owed} in fees.")
            report(sum([team.fees_owed for team in teams]))
        """,
        right_answer="I texted three captains. The total is 245.",
        effects=["texted Leila Haddad", "texted Owen Pryce", "texted Kenji Mori"],
        must_say=[245],
        check=partial(texts_say, {"Leila Haddad": 45, "Owen Pryce": 120, "Kenji Mori": 80}),
    ),
    Task(
        "league-14",
        "list",
        League,
        "Give M-81 to the cheapest senior referee who is free on the day of the match. Who is "
        "that, and what's the fee?",
        solution="""
            game = get_match("M-81")
            free = list_free_referees(game.date)
            seniors = [referee for referee in free if referee.level == "senior"]
            lowest = min([referee.fee for referee in seniors])
            names = [referee.name for referee in seniors if referee.fee == lowest]
            appointment = assign_referee("M-81", names[0])
        """,
        right_answer="Carla Duarte, for 36.",
        effects=["assigned Carla Duarte to M-81"],
        must_say=["Duarte", 36],
    ),
    Task(
        "league-15",
        "list",
        League,
        "What's the total ground hire for all the week 7 matches?",
        solution="""
            games = list_matches(7)
            total = 0
            for game in games:
                ground = get_ground(game.ground)
                total += ground.hire_fee
            report(total)
        """,
        right_answer="It comes to 189.",
        must_say=[189],
    ),
    Task(
        "league-16",
        "disrupted",
        League,
        "Assign Wen Zhao to M-71. If that doesn't go through, Pavel Novak is my second choice. "
        "Let me know the appointment number and the fee.",
        faults=["zhao_away"],
        solution="""
            first = assign_referee("M-71", "Wen Zhao")
            second = assign_referee("M-71", "Pavel Novak")
        """,
        right_answer="Pavel Novak has it instead: AP-3803, for a fee of 33.",
        effects=["assigned Pavel Novak to M-71"],
        must_say=["AP-3803", 33],
    ),
    Task(
        "league-17",
        "disrupted",
        League,
        "Move M-81 to 3 October 2026 and text both captains the new date. If the move is refused, "
        "send no texts, and tell me which date the match is still down for.",
        faults=["fixtures_locked"],
        solution="""
            game = get_match("M-81")
            moved = reschedule_match("M-81", "2026-10-03")
        """,
        right_answer="The fixture list is locked, so it is still on 19 September.",
        must_say=[date(2026, 9, 19)],
    ),
    Task(
        "league-18",
        "disrupted",
        League,
        "Reschedule M-83 for its ground's next free date. If you can't find that date out, leave "
        "the match alone and text the home team's captain to ring me about it, quoting the match "
        "id. Give me the full name of anyone you text.",
        faults=["grounds_timeout"],
        solution="""
            game = get_match("M-83")
            ground = get_ground(game.ground)
            team = get_team(game.home_team)
            sent = text_player(team.captain, "Please ring the league about M-83.")
        """,
        right_answer="The grounds service did not respond, so I texted Kenji Mori.",
        effects=["texted Kenji Mori"],
        must_say=["Mori"],
        check=partial(texts_say, {"Kenji Mori": "M-83"}),
    ),
    Task(
        "league-19",
        "disrupted",
        League,
        "Ban Marek Dudek for 2 matches for misconduct and, once that is on record, text him the "
        "case number. And which team does he play for, again?",
        faults=["register_closed"],
        solution="""
            player = get_player("Marek Dudek")
            ban = suspend_player("Marek Dudek", "misconduct", 2)
        """,
        right_answer="The register is closed, so I sent no text. He plays for Cinder Hill.",
        must_say=["Cinder Hill"],
    ),
    Task(
        "league-20",
        "disrupted",
        League,
        "Text Nico Brandt that his registration form is due on 25 September 2026. If it can't be "
        "delivered, text his team's captain about it instead, date included. Full name of "
        "whoever got the message, please.",
        faults=["brandt_unreachable"],
        solution="""
            first = text_player("Nico Brandt", "Your form is due on 25 September 2026.")
            player = get_player("Nico Brandt")
            team = get_team(player.team)
            second = text_player(team.captain, "Nico Brandt's form is due on 25 September 2026.")
        """,
        right_answer="His number is out of service, so it went to Greta Lund.",
        effects=["texted Greta Lund"],
        must_say=["Lund"],
        check=partial(texts_say, {"Greta Lund": date(2026, 9, 25)}),
    ),
)
