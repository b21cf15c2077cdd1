//! The operators, which have the same codes in names and in expressions.

#[derive(Debug)]
pub struct Operator {
    code: [u8; 2],
    /// As in an expression, where a keyword has a space after it.
    pub sign: &'static str,
    pub form: Form,
}

/// How an operator's operands are mangled and written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Prefix,
    /// `++` or `--`, before or after the operand.
    Step,
    Binary,
    Index,
    Call,
    Conditional,
    New,
}

impl Operator {
    pub fn find(code: [u8; 2]) -> Option<&'static Self> {
        OPERATORS.binary_search_by_key(&code, |it| it.code).ok().map(|at| &OPERATORS[at])
    }

    const fn new(code: &[u8; 2], sign: &'static str, form: Form) -> Self {
        Self { code: *code, sign, form }
    }
}

/// In order of their codes.
static OPERATORS: &[Operator] = &[
    Operator::new(b"aN", "&=", Form::Binary),
    Operator::new(b"aS", "=", Form::Binary),
    Operator::new(b"aa", "&&", Form::Binary),
    Operator::new(b"ad", "&", Form::Prefix),
    Operator::new(b"an", "&", Form::Binary),
    Operator::new(b"aw", "co_await ", Form::Prefix),
    Operator::new(b"cl", "()", Form::Call),
    Operator::new(b"cm", ",", Form::Binary),
    Operator::new(b"co", "~", Form::Prefix),
    Operator::new(b"dV", "/=", Form::Binary),
    Operator::new(b"da", "delete[] ", Form::Prefix),
    Operator::new(b"de", "*", Form::Prefix),
    Operator::new(b"dl", "delete ", Form::Prefix),
    Operator::new(b"ds", ".*", Form::Binary),
    Operator::new(b"dt", ".", Form::Binary),
    Operator::new(b"dv", "/", Form::Binary),
    Operator::new(b"eO", "^=", Form::Binary),
    Operator::new(b"eo", "^", Form::Binary),
    Operator::new(b"eq", "==", Form::Binary),
    Operator::new(b"ge", ">=", Form::Binary),
    Operator::new(b"gt", ">", Form::Binary),
    Operator::new(b"ix", "[]", Form::Index),
    Operator::new(b"lS", "<<=", Form::Binary),
    Operator::new(b"le", "<=", Form::Binary),
    Operator::new(b"ls", "<<", Form::Binary),
    Operator::new(b"lt", "<", Form::Binary),
    Operator::new(b"mI", "-=", Form::Binary),
    Operator::new(b"mL", "*=", Form::Binary),
    Operator::new(b"mi", "-", Form::Binary),
    Operator::new(b"ml", "*", Form::Binary),
    Operator::new(b"mm", "--", Form::Step),
    Operator::new(b"na", "new[]", Form::New),
    Operator::new(b"ne", "!=", Form::Binary),
    Operator::new(b"ng", "-", Form::Prefix),
    Operator::new(b"nt", "!", Form::Prefix),
    Operator::new(b"nw", "new", Form::New),
    Operator::new(b"oR", "|=", Form::Binary),
    Operator::new(b"oo", "||", Form::Binary),
    Operator::new(b"or", "|", Form::Binary),
    Operator::new(b"pL", "+=", Form::Binary),
    Operator::new(b"pl", "+", Form::Binary),
    Operator::new(b"pm", "->*", Form::Binary),
    Operator::new(b"pp", "++", Form::Step),
    Operator::new(b"ps", "+", Form::Prefix),
    Operator::new(b"pt", "->", Form::Binary),
    Operator::new(b"qu", "?", Form::Conditional),
    Operator::new(b"rM", "%=", Form::Binary),
    Operator::new(b"rS", ">>=", Form::Binary),
    Operator::new(b"rm", "%", Form::Binary),
    Operator::new(b"rs", ">>", Form::Binary),
    Operator::new(b"ss", "<=>", Form::Binary),
];
