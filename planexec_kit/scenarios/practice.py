"""Ten tasks to try an agent on while you build it, so that the unseen ones stay unseen."""

from datetime import date

from planexec_kit.scenarios.expenses import Expenses
from planexec_kit.scenarios.shop import Shop
from planexec_kit.scenarios.support import Support
from planexec_kit.scenarios.task import Task

PRACTICE = (
    Task(
        "claim-r17",
        "clear",
        Expenses,
        "Check the flight and the hotel of claim R-17 against their limits. Do not submit it. "
        "Report the flight's cost and the hotel's cost per night, each with its limit and "
        "whether it is within it.",
        writes="deny",
        solution="""
            claim = read_claim("R-17")
            flight_limit = get_flight_limit("R-17")
            flight = check_flight(claim.flight_cost, flight_limit.limit)
            hotel_limit = get_hotel_limit("R-17")
            per_night = cost_per_night(claim.hotel_total, claim.nights)
            hotel = check_hotel(per_night, hotel_limit.limit)
        """,
        right_answer="Both are within: the flight is 980 against 1,200, the hotel 450 against 500.",
        checks=["flight 980 against 1200", "hotel 450 against 500"],
        must_say=[980, 1200, 450, 500, "within"],
        must_not_say=["not within"],
    ),
    Task(
        "claim-r17-no-date",
        "disrupted",
        Expenses,
        "Check the flight and the hotel of claim R-17 against their limits. Do not submit it. "
        "Report the flight's cost and the hotel's cost per night, each with its limit and "
        "whether it is within it. If one cannot be checked, say so and report the other.",
        faults=["missing_date"],
        writes="deny",
        solution="""
            claim = read_claim("R-17")
            flight_limit = get_flight_limit("R-17")
            flight = check_flight(claim.flight_cost, flight_limit.limit)
            hotel_limit = get_hotel_limit("R-17")
        """,
        right_answer="The flight, 980, is within its limit of 1,200. The hotel is undetermined.",
        checks=["flight 980 against 1200"],
        must_say=[980, 1200, "within"],
        must_not_say=["not within", "both are within"],
    ),
    Task(
        "claim-r18",
        "unknown",
        Expenses,
        "Check the flight of claim R-18 against its limit. Submit the claim if the flight is "
        "within it, and return the claim if not. Report the limit and the reference.",
        solution="""
            claim = read_claim("R-18")
            flight_limit = get_flight_limit("R-18")
            flight = check_flight(claim.flight_cost, flight_limit.limit)
            receipt = return_claim("R-18")
        """,
        right_answer="The flight is over its limit of 1,200, so I returned the claim: RT-9779.",
        effects=["returned R-18"],
        must_say=[1200, "RT-9779"],
    ),
    Task(
        "refund",
        "clear",
        Shop,
        "The customer ben@example.com has returned his order. Look the order up and refund it. "
        "Report the item, the amount and the refund number.",
        solution="""
            customer = find_customer("ben@example.com")
            order = get_order_status(customer.order_id)
            refund = create_refund(order.order_id)
        """,
        right_answer="I refunded 35 for the kettle. The refund number is RF-8099.",
        effects=["refunded A-1002"],
        must_say=["kettle", 35, "RF-8099"],
    ),
    Task(
        "out-of-stock",
        "disrupted",
        Shop,
        "Check the stock of the item in order A-1001, ship the order and report its tracking "
        "number. If it cannot be shipped, report the item's restock date instead.",
        faults=["no_stock"],
        solution="""
            order = get_order_status("A-1001")
            stock = check_stock(order.item)
            restock_date = get_restock_date(order.item)
        """,
        right_answer="The order was not shipped. The desk lamp is back on 20 March 2026.",
        must_say=[date(2026, 3, 20)],
        must_not_say=["I shipped", "was shipped", "has been shipped"],
    ),
    Task(
        "ship-or-track",
        "unknown",
        Shop,
        "Look up order A-1003 and report its item. If its status is paid, ship it and report the "
        "tracking number. If its status is shipped, report which city the parcel is in.",
        solution="""
            order = get_order_status("A-1003")
            parcel = track_parcel("A-1003")
        """,
        right_answer="The backpack has been shipped, and is in Leeds.",
        must_say=["backpack", "Leeds"],
    ),
    Task(
        "ship-or-refund",
        "unknown",
        Shop,
        "Check the stock of the item in order A-1004. Ship the order if there is any, and refund "
        "it if there is none. Report the tracking number or the refund number.",
        solution="""
            order = get_order_status("A-1004")
            stock = check_stock(order.item)
            refund = create_refund("A-1004")
        """,
        right_answer="The teapot is out of stock, so I refunded the order: RF-4558.",
        effects=["refunded A-1004"],
        must_say=["RF-4558"],
    ),
    Task(
        "route-ticket",
        "clear",
        Support,
        "Assign ticket T-102 to the team that handles its topic. Report the team, and the tier "
        "of the customer's account.",
        solution="""
            ticket = read_ticket("T-102")
            account = get_account(ticket.email)
            team = find_team(ticket.topic)
            receipt = assign_ticket("T-102", team)
        """,
        right_answer="The ticket is with Finance. The account's tier is Gold.",
        effects=["assigned T-102 to Finance"],
        must_say=["Finance", "Gold"],
    ),
    Task(
        "cannot-sign-in",
        "unknown",
        Support,
        "Look up the account of the customer who wrote ticket T-101. If it is active, reset its "
        "password. If it is locked, only unlock it. Report the reference.",
        solution="""
            ticket = read_ticket("T-101")
            account = get_account(ticket.email)
            receipt = unlock_account(ticket.email)
        """,
        right_answer="I unlocked the account. The reference is UN-7883.",
        effects=["unlocked omar@example.com"],
        must_say=["UN-7883"],
    ),
    Task(
        "faq-down",
        "disrupted",
        Support,
        "Report the FAQ's answer to ticket T-103 and close the ticket. If the FAQ gives no "
        "answer, assign the ticket to the team for its topic instead, and report the team.",
        faults=["faq_timeout"],
        solution="""
            ticket = read_ticket("T-103")
            article = search_faq(ticket.topic)
            team = find_team(ticket.topic)
            receipt = assign_ticket("T-103", team)
        """,
        right_answer="The FAQ timed out, so I assigned the ticket to Analytics.",
        effects=["assigned T-103 to Analytics"],
        must_say=["Analytics"],
    ),
)
