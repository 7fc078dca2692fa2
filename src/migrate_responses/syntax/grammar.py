"""The order in which each LibCST node's fields and tokens stand in the text.

LibCST gives offsets only by printing the whole tree, which is slow, and wrong where its printing is
lossy. In a row below, a bare word is a field, `'x` is a token, and `?x` is a token that may be
missing. Commas and semicolons count as white space, and are left out.
"""

import libcst as cst

FIELD, TOKEN, OPTIONAL = range(3)
Layout = tuple[tuple[int, str], ...]

# Punctuation has a token but no place of its own.
PUNCTUATION = {
    cst.LeftParen: "(", cst.RightParen: ")", cst.LeftSquareBracket: "[",
    cst.RightSquareBracket: "]", cst.LeftCurlyBrace: "{", cst.RightCurlyBrace: "}",
    cst.Dot: ".", cst.Colon: ":", cst.AssignEqual: "=",
}  # fmt: skip

# These rows stand between the node's parentheses, if it has any.
_PARENTHESISED = """
    Name SimpleString Integer Float Imaginary: value
    Ellipsis: '...
    Attribute: value '. attr
    Call: func '( args ')
    Subscript: value '[ slice ']
    Await: 'await expression
    Yield: 'yield value
    UnaryOperation: operator expression
    BinaryOperation BooleanOperation: left operator right
    Comparison: left comparisons
    ConcatenatedString: left right
    FormattedString TemplatedString: start parts end
    IfExp: body 'if test 'else orelse
    NamedExpr: target ':= value
    Lambda: 'lambda params ': body
    Tuple: elements
    List: '[ elements ']
    Set Dict: '{ elements '}
    StarredElement: '* value
    GeneratorExp: elt for_in
    ListComp: '[ elt for_in ']
    SetComp: '{ elt for_in '}
    DictComp: '{ key ': value for_in '}
    StarredDictComp: '{ '** value for_in '}
    MatchAs: pattern ?as name ?_
    MatchClass: cls '( patterns kwds ')
    MatchList: lbracket patterns rbracket
    MatchTuple MatchOr: patterns
    MatchMapping: '{ elements ?** rest '}
"""
_PLAIN = """
    Module IndentedBlock SimpleStatementLine SimpleStatementSuite: body
    Arg: star keyword equal value
    Element Expr MatchValue MatchSingleton MatchSequenceElement NotEqual: value
    FormattedStringText TemplatedStringText: value
    FormattedStringExpression TemplatedStringExpression: '{ expression equal
    DictElement: key ': value
    StarredDictElement: '** value
    SubscriptElement: slice
    Index: star value
    Slice: lower first_colon upper second_colon step
    ComparisonTarget: operator comparator
    CompFor: asynchronous 'for target 'in iter ifs inner_for_in
    CompIf: 'if test
    From: 'from item
    Annotation: ?: ?-> annotation
    Parameters: posonly_params posonly_ind params star_arg kwonly_params star_kwarg
    Param: star name annotation equal default
    Decorator: '@ decorator
    FunctionDef: decorators asynchronous 'def name type_parameters '( params ') returns ': body
    ClassDef: decorators 'class name type_parameters lpar bases keywords rpar ': body
    TypeParameters: '[ params ']
    TypeParam: param equal star default
    TypeVar: name colon bound
    TypeVarTuple: '* name
    ParamSpec: '** name
    TypeAlias: 'type name type_parameters '= value
    Assign: targets value
    AssignTarget: target '=
    AnnAssign: target annotation equal value
    AugAssign: target operator value
    Return: 'return value
    Raise: 'raise exc cause
    Assert: 'assert test msg
    Del: 'del target
    Global: 'global names
    Nonlocal: 'nonlocal names
    NameItem: name
    Import: 'import names
    LazyImport: 'lazy 'import names
    ImportFrom: 'from relative module 'import lpar names rpar
    LazyImportFrom: 'lazy 'from relative module 'import lpar names rpar
    ImportAlias: name asname
    AsName: 'as name
    If: ?elif ?if test ': body orelse
    Else: 'else ': body
    For: asynchronous 'for target 'in iter ': body orelse
    While: 'while test ': body orelse
    With: asynchronous 'with lpar items rpar ': body
    WithItem: item asname
    Try TryStar: 'try ': body handlers orelse finalbody
    ExceptHandler: 'except type name ': body
    ExceptStarHandler: 'except '* type name ': body
    Finally: 'finally ': body
    Match: 'match subject ': cases
    MatchCase: 'case pattern ?if guard ': body
    MatchKeywordElement: key '= pattern
    MatchMappingElement: key ': pattern
    MatchOrElement: pattern separator
    MatchStar: '* name ?_
    IsNot: 'is 'not
    NotIn: 'not 'in
"""
_ONE_TOKEN = """
    Pass pass  Break break  Continue continue  Asynchronous async  ImportStar *  ParamStar *
    ParamSlash /  And and  Or or  Not not  In in  Is is  Equal ==  LessThan <  LessThanEqual <=
    GreaterThan >  GreaterThanEqual >=  Plus +  Minus -  BitInvert ~
"""
_ARITHMETIC = """
    Add +  Subtract -  Multiply *  Divide /  FloorDivide //  Modulo %  Power **  LeftShift <<
    RightShift >>  BitOr |  BitAnd &  BitXor ^  MatrixMultiply @
"""


def _layouts() -> dict[type, Layout]:
    rows = [(*row.split(":", 1), "") for row in _PLAIN.strip().splitlines()]
    rows += [(*row.split(":", 1), "par") for row in _PARENTHESISED.strip().splitlines()]
    rows += [(name, f"'{token}", "") for name, token in _pairs(_ONE_TOKEN + _ARITHMETIC)]
    rows += [(f"{name}Assign", f"'{token}=", "") for name, token in _pairs(_ARITHMETIC)]
    found: dict[type, Layout] = {}
    for names, words, has_parentheses in rows:
        layout = tuple(map(_item, (f"lpar {words} rpar" if has_parentheses else words).split()))
        found |= {getattr(cst, name): layout for name in names.split()}
    return found


def _pairs(table: str) -> list[tuple[str, str]]:
    words = table.split()
    return list(zip(words[::2], words[1::2], strict=True))


def _item(word: str) -> tuple[int, str]:
    kind = {"'": TOKEN, "?": OPTIONAL}.get(word[0], FIELD)
    return kind, word if kind == FIELD else word[1:]


LAYOUTS = _layouts()
