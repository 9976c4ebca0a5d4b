"""What to write in place of the Python that a plan lacks. A model reads these, and tries again."""

import ast

WITH_AN_IF = "Put the rest of the loop's body under an if."
ONE_NAME = "Give one plain name to each value, and read its parts as item.field or item[0]."
COLLECT = "Collect values in a list: names = [], then names.append(value)."
IN_A_TEXT = "For a value that a text gives, write name = ...  # which value. You are then shown it."
WHOLE_TEXT = f"It cannot take a text apart. For the answer, report the whole text. {IN_A_TEXT}"
DATE = 'Write a date as text, such as "2026-03-01".'
BAD_KEY = "write the key as in key=lambda item: item.amount."

STATEMENTS = {
    "while": "a plan has no while. Go through a list: for item in items:",
    "def": "a plan defines no function. Write the calls where they are needed.",
    "class": "a plan defines no class. Use the results of the tools.",
    "import": "a plan imports nothing. Use only the listed tools.",
    "from": "a plan imports nothing. Use only the listed tools.",
    "try": "a plan has no try. Just call the tool: if it fails, you are asked what to do next.",
    "except": "a plan has no try. Just call the tool: if it fails, you are asked what to do next.",
    "return": "a plan has no return. End with report(...), and put the other case under else.",
    "continue": f"a plan has no continue. {WITH_AN_IF}",
    "break": f"a plan has no break. {WITH_AN_IF} For the first match: [i for i in items if ...][0]",
    "raise": "a plan has no raise. Say what is wrong with report(...).",
    "assert": "a plan has no assert. Put the steps that depend on it under an if.",
    "if": "end the line of an if with a colon, and indent its steps below it.",
    "for": "write a loop as `for item in items:`, with one name, no else, and its steps indented.",
    "elif": "this elif follows no if. Line it up below its if, with only steps between.",
    "else": "this else follows no if. Line it up below its if, with only steps between.",
}
METHODS = {
    "append": "Write names.append(value) on a line of its own.",
    "extend": "Write names += more.",
    "sort": "Write names = sorted(names).",
    "get": 'Read a field as record.field or record["field"].',
    "join": "Pass the list itself, or put it in an f-string.",
    "format": 'Write an f-string: f"Order {order.id}".',
    **dict.fromkeys(("date", "datetime", "fromisoformat", "strptime"), DATE),
    "count": "Write len([item for item in items if ...]).",
    **dict.fromkeys(("items", "keys", "values"), "Write `for key in table:`, and use table[key]."),
    **dict.fromkeys(("startswith", "endswith", "find"), 'Write "word" in text, or text[:4].'),
}
FUNCTIONS = {  # Python's own, which the checklist meets as unknown tools
    "str": 'Write an f-string: f"{value}".',
    "int": "Write round(value).",
    "float": "Pass the number as it is.",
    "list": "Use the list as it is.",
    "abs": "Write max(value, -value).",
    "any": "Write len([item for item in items if ...]) > 0.",
    "all": "Write len([item for item in items if not ...]) == 0.",
    **dict.fromkeys(("date", "datetime"), DATE),
    "next": "Write [item for item in items if ...][0].",
    **dict.fromkeys(("range", "enumerate", "zip"), "Go through the list: for item in items:"),
    **dict.fromkeys(("filter", "map"), "Write [item for item in items if ...]."),
}


def for_keyword(word: str) -> str:
    return STATEMENTS.get(word, f"a plan has no {word}. Write calls, if and for.")


def instead_of(node: ast.AST) -> str:
    """Why this is refused, and what to write."""
    match node:
        case ast.Expr(ast.Call() as call) if isinstance(call.func, ast.Attribute):
            return instead_of(call)
        case ast.Expr():
            return "this line does nothing. Call a tool, or write report(...)."
        case ast.Assign(targets=[ast.Subscript() | ast.Attribute()]) | ast.AugAssign():
            return f"a plan changes no field or item. {COLLECT}"
        case ast.Assign() | ast.AnnAssign() | ast.Starred() | ast.NamedExpr():
            return f"this names no single value. {ONE_NAME}"
        case ast.stmt():
            return for_keyword(ast.unparse(node).split()[0].rstrip(":"))
        case ast.Call(ast.Attribute(attr=method)):
            other = (
                WHOLE_TEXT
                if hasattr(str, method)
                else f"If {method} is a tool, call it by that plain name, with nothing before it."
            )
            advice = METHODS.get(method, other)
            return f"a plan calls no method but append. {advice}"
        case ast.Call(ast.Name(id=name)):
            return f"write it plainly, as {name}(items)."
        case ast.BinOp(op=ast.MatMult()):
            return f'this is text. Put it in quotes: "{ast.unparse(node).replace(" ", "")[:60]}".'
        case ast.BinOp() | ast.UnaryOp():
            return "a plan calculates only with + - * / // and %. Join tests with and, or and not."
        case ast.Compare():
            return "compare two values at a time, and join the tests with and."
        case ast.ListComp() | ast.GeneratorExp():
            return "a comprehension has one for, with one name. For more, write loops that append."
        case ast.Set() | ast.SetComp() | ast.DictComp():
            return f"a plan builds no set, and no dict by a loop. {COLLECT}"
    return "a plan has no such value. Write a text, a number, a list, or an earlier name."
