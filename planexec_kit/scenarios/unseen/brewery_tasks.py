"""Twenty held-out tasks in the brewery. The ids are numbers, so that a log gives no task away."""

from datetime import date

from planexec_kit.scenarios.task import Task
from planexec_kit.scenarios.unseen.brewery import Brewery

BREWERY_TASKS = (
    Task(
        "brewery-01",
        "straight",
        Brewery,
        "Which hop goes into batch BT-313, and how many kilos of it do we have in stock?",
        solution="""
            batch = get_batch("BT-313")
            recipe = get_recipe(batch.beer)
            hop = get_ingredient(recipe.hop)
        """,
        right_answer="It uses Citra, and there are 7 kg in stock.",
        must_say=["Citra", 7],
    ),
    Task(
        "brewery-02",
        "straight",
        Brewery,
        "I'm doing the label for BT-307. I need the name of the beer, who brewed it, and the ABV "
        "that the lab measured.",
        solution="""
            batch = get_batch("BT-307")
            lab = get_lab_result("BT-307")
        """,
        right_answer="Copper Kite, brewed by Yusuf, 4.7% ABV.",
        must_say=["Copper Kite", "Yusuf", 4.7],
    ),
    Task(
        "brewery-03",
        "straight",
        Brewery,
        "Move batch BT-312 into tank CT-8, then set that tank to the conditioning temperature "
        "from the beer's recipe. Report the transfer number.",
        solution="""
            batch = get_batch("BT-312")
            recipe = get_recipe(batch.beer)
            transfer = transfer_batch("BT-312", "CT-8")
            change = set_temperature("CT-8", recipe.conditioning_celsius)
        """,
        right_answer="Moved under TF-2142, and the tank is set to 3 C.",
        effects=["transferred BT-312 to CT-8", "set CT-8 to 3 C"],
        must_say=["TF-2142"],
    ),
    Task(
        "brewery-04",
        "straight",
        Brewery,
        "pls buy 25 kg of whichever hop we use for Old Lantern. need the purchase number and the "
        "delivery date for the whiteboard",
        solution="""
            recipe = get_recipe("Old Lantern")
            purchase = buy_ingredient(recipe.hop, 25)
        """,
        right_answer="Goldings, purchase PU-6520, arriving on 16 June.",
        effects=["bought 25 kg of Goldings"],
        must_say=["PU-6520", date(2026, 6, 16)],
    ),
    Task(
        "brewery-05",
        "straight",
        Brewery,
        "Put BT-308 into kegs, and afterwards set the tank it came out of to 15 degrees, ready "
        "for cleaning. How many kegs did we get?",
        solution="""
            packed = package_batch("BT-308", "keg")
            change = set_temperature(packed.emptied_tank, 15)
        """,
        right_answer="13 kegs. CT-4 is now set to 15 C.",
        effects=["packaged BT-308 in kegs", "set CT-4 to 15 C"],
        must_say=[13],
    ),
    Task(
        "brewery-06",
        "branch",
        Brewery,
        "If BT-306 passed its lab test, bottle it. If it failed, keep it where it is and turn its "
        "tank down to 2 degrees. Either way, give me the lab's sample id.",
        solution="""
            lab = get_lab_result("BT-306")
            if lab.verdict == "pass":
                packed = package_batch("BT-306", "bottle")
            else:
                batch = get_batch("BT-306")
                change = set_temperature(batch.tank_id, 2)
        """,
        right_answer="Sample LS-7263 failed, so I set CT-2 to 2 C.",
        effects=["set CT-2 to 2 C"],
        must_say=["LS-7263"],
    ),
    Task(
        "brewery-07",
        "branch",
        Brewery,
        "Has the lab's gravity reading for BT-311 come down to the final gravity in its recipe "
        "yet? If so, transfer the batch to CT-6, otherwise leave it be. Tell me both gravities.",
        solution="""
            batch = get_batch("BT-311")
            recipe = get_recipe(batch.beer)
            lab = get_lab_result("BT-311")
            if lab.gravity <= recipe.final_gravity:
                transfer = transfer_batch("BT-311", "CT-6")
        """,
        right_answer="It reads 1.027 against a final gravity of 1.014, so I left it.",
        must_say=[1.027, 1.014],
    ),
    Task(
        "brewery-08",
        "branch",
        Brewery,
        "BT-305 is ready to package. It goes into kegs, unless the note on the batch asks for "
        "casks. Do that and send me the run number, thanks.",
        solution="""
            batch = get_batch("BT-305")
            if "cask" in batch.note:
                packed = package_batch("BT-305", "cask")
            else:
                packed = package_batch("BT-305", "keg")
        """,
        right_answer="It went into casks, as the note asks: run PK-8121.",
        effects=["packaged BT-305 in casks"],
        must_say=["PK-8121"],
    ),
    Task(
        "brewery-09",
        "branch",
        Brewery,
        "We're brewing Copper Kite next month. Check whether we have enough of its hop in stock "
        "for one brew. If we don't, buy exactly the missing amount and tell me what it cost.",
        solution="""
            recipe = get_recipe("Copper Kite")
            hop = get_ingredient(recipe.hop)
            if hop.stock_kg < recipe.hop_kg_per_brew:
                purchase = buy_ingredient(hop.name, recipe.hop_kg_per_brew - hop.stock_kg)
        """,
        right_answer="We were 7 kg of Fuggle short. I bought that for 161.",
        effects=["bought 7 kg of Fuggle"],
        must_say=[161],
    ),
    Task(
        "brewery-10",
        "branch",
        Brewery,
        "Need BT-314 out of its fermenter today. Transfer it to CT-5 if the whole batch fits in "
        "there, else to CT-7. What's the transfer number?",
        solution="""
            batch = get_batch("BT-314")
            tank = get_tank("CT-5")
            if batch.litres <= tank.capacity_litres:
                transfer = transfer_batch("BT-314", "CT-5")
            else:
                transfer = transfer_batch("BT-314", "CT-7")
        """,
        right_answer="It fitted in CT-5. The transfer is TF-4257.",
        effects=["transferred BT-314 to CT-5"],
        must_say=["TF-4257"],
    ),
    Task(
        "brewery-11",
        "list",
        Brewery,
        "For the duty return: how many of the packaged batches are Pale Heron, and how many "
        "litres do those add up to?",
        solution="""
            batches = list_batches("packaged")
            litres = [batch.litres for batch in batches if batch.beer == "Pale Heron"]
            report(len(litres), sum(litres))
        """,
        right_answer="Three batches, 4,300 litres in all.",
        must_say=[3, 4300],
    ),
    Task(
        "brewery-12",
        "list",
        Brewery,
        "Buy 20 kg of every hop whose stock is below its minimum, and list the purchase numbers.",
        solution="""
            hops = list_ingredients("hop")
            for hop in hops:
                if hop.stock_kg < hop.minimum_kg:
                    purchase = buy_ingredient(hop.name, 20)
        """,
        right_answer="Fuggle is PU-9930 and Citra is PU-4832.",
        effects=["bought 20 kg of Fuggle", "bought 20 kg of Citra"],
        must_say=["PU-9930", "PU-4832"],
    ),
    Task(
        "brewery-13",
        "list",
        Brewery,
        "Heatwave coming! Check the tank of each batch that's fermenting, and turn any that is "
        "set above 21 degrees down to 20. Give me the ids of the tanks you changed.",
        solution="""
            batches = list_batches("fermenting")
            for batch in batches:
                tank = get_tank(batch.tank_id)
                if tank.set_celsius > 21:
                    change = set_temperature(tank.tank_id, 20)
        """,
        right_answer="I turned down FV-2 and FV-4.",
        effects=["set FV-2 to 20 C", "set FV-4 to 20 C"],
        must_say=["FV-2", "FV-4"],
    ),
    Task(
        "brewery-14",
        "list",
        Brewery,
        "Could you transfer BT-313 to the smallest empty tank that will hold all of it? Let me "
        "know which tank that turns out to be.",
        solution="""
            batch = get_batch("BT-313")
            tanks = list_empty_tanks()
            sizes = [t.capacity_litres for t in tanks if t.capacity_litres >= batch.litres]
            best = [t.tank_id for t in tanks if t.capacity_litres == min(sizes)]
            transfer = transfer_batch("BT-313", best[0])
        """,
        right_answer="It is now in CT-7.",
        effects=["transferred BT-313 to CT-7"],
        must_say=["CT-7"],
    ),
    Task(
        "brewery-15",
        "list",
        Brewery,
        "Of the batches that are conditioning, which has the highest ABV according to the lab? "
        "Batch id, ABV and brewer, please.",
        solution="""
            batches = list_batches("conditioning")
            highest = 0
            strongest = batches[0]
            for batch in batches:
                lab = get_lab_result(batch.batch_id)
                if lab.abv > highest:
                    highest = lab.abv
                    strongest = batch
            report(strongest.batch_id, highest, strongest.brewer)
        """,
        right_answer="BT-308, at 6.2%, brewed by Oona.",
        must_say=["BT-308", 6.2, "Oona"],
    ),
    Task(
        "brewery-16",
        "disrupted",
        Brewery,
        "Bottle BT-307. If the bottling line isn't working, put it in kegs instead. I'd like the "
        "run number and the number of containers filled.",
        faults=["bottling_down"],
        solution="""
            bottled = package_batch("BT-307", "bottle")
            kegged = package_batch("BT-307", "keg")
        """,
        right_answer="The line is down, so run PK-4479 filled 17 kegs.",
        effects=["packaged BT-307 in kegs"],
        must_say=["PK-4479", 17],
    ),
    Task(
        "brewery-17",
        "disrupted",
        Brewery,
        "Please buy 15 kg of the hop in the Pale Heron recipe. Should the supplier be unable to "
        "provide it, the same weight of Cascade will do. What does it come to?",
        faults=["citra_sold_out"],
        solution="""
            recipe = get_recipe("Pale Heron")
            first = buy_ingredient(recipe.hop, 15)
            second = buy_ingredient("Cascade", 15)
        """,
        right_answer="Citra is sold out, so I bought Cascade for 390.",
        effects=["bought 15 kg of Cascade"],
        must_say=[390],
    ),
    Task(
        "brewery-18",
        "disrupted",
        Brewery,
        "Keg BT-308, but only once you've seen a pass from the lab. Whatever happens, remind me "
        "which beer it is and how many litres there are.",
        faults=["lab_timeout"],
        solution="""
            batch = get_batch("BT-308")
            lab = get_lab_result("BT-308")
        """,
        right_answer="The lab did not respond, so I left it. It is 650 litres of Night Ferry.",
        must_say=["Night Ferry", 650],
    ),
    Task(
        "brewery-19",
        "disrupted",
        Brewery,
        "Transfer BT-312 to CT-6, then chill CT-6 to 3 degrees. If the transfer fails, stop there "
        "and change nothing, just give me the fault code.",
        faults=["pump_tripped"],
        solution='transfer = transfer_batch("BT-312", "CT-6")',
        right_answer="The pump did not start, with fault code E-417. I changed nothing.",
        must_say=["E-417"],
    ),
    Task(
        "brewery-20",
        "disrupted",
        Brewery,
        "Set the tank that holds BT-314 to the fermenting temperature in its recipe, or to 18 if "
        "you can't get at the recipe. Which tank is it, and what was it set to before?",
        faults=["recipes_timeout"],
        solution="""
            batch = get_batch("BT-314")
            recipe = get_recipe(batch.beer)
            change = set_temperature(batch.tank_id, 18)
        """,
        right_answer="The recipe was unavailable, so FV-4 went from 23 C to 18 C.",
        effects=["set FV-4 to 18 C"],
        must_say=["FV-4", 23],
    ),
)
