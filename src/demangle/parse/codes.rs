//! The ABI's fixed codes for types, operators and library classes.

use crate::demangle::tree::{LiteralStyle, Node, Qualifier};

pub(super) const VOID: &str = "void";
pub(super) const NULLPTR: &str = "decltype(nullptr)";

pub(super) fn builtin(code: u8) -> Option<Node> {
    use LiteralStyle::*;
    let (name, style) = match code {
        b'a' => ("signed char", Cast),
        b'b' => ("bool", Bool),
        b'c' => ("char", Cast),
        b'd' => ("double", Float),
        b'e' => ("long double", Float),
        b'f' => ("float", Float),
        b'g' => ("__float128", Float),
        b'h' => ("unsigned char", Cast),
        b'i' => ("int", Int),
        b'j' => ("unsigned int", Unsigned),
        b'l' => ("long", Long),
        b'm' => ("unsigned long", UnsignedLong),
        b'n' => ("__int128", Cast),
        b'o' => ("unsigned __int128", Cast),
        b's' => ("short", Cast),
        b't' => ("unsigned short", Cast),
        b'v' => (VOID, Cast),
        b'w' => ("wchar_t", Cast),
        b'x' => ("long long", LongLong),
        b'y' => ("unsigned long long", UnsignedLongLong),
        b'z' => ("...", Cast),
        _ => return None,
    };
    Some(Node::Builtin(name, style))
}

/// The built-in type whose code is `D` and then `code`.
pub(super) fn d_builtin(code: u8) -> Option<Node> {
    use LiteralStyle::*;
    Some(match code {
        b'a' => Node::Text("auto"),
        b'c' => Node::Text("decltype(auto)"),
        b'd' => Node::Builtin("decimal64", Cast),
        b'e' => Node::Builtin("decimal128", Cast),
        b'f' => Node::Builtin("decimal32", Cast),
        b'h' => Node::Builtin("half", Float),
        b'i' => Node::Builtin("char32_t", Cast),
        b'n' => Node::Builtin(NULLPTR, Cast),
        b's' => Node::Builtin("char16_t", Cast),
        b'u' => Node::Builtin("char8_t", Cast),
        _ => return None,
    })
}

pub(super) fn qualifier(code: u8) -> Option<Qualifier> {
    match code {
        b'K' => Some(Qualifier::Const),
        b'V' => Some(Qualifier::Volatile),
        b'r' => Some(Qualifier::Restrict),
        _ => None,
    }
}

/// A class whose code is `S` and a letter.
pub(super) struct Abbreviation {
    pub(super) usual: &'static str,
    /// Its spelling before one of its constructors or destructors.
    pub(super) expanded: &'static str,
    pub(super) constructor: &'static str,
}

pub(super) fn abbreviation(code: u8) -> Option<Abbreviation> {
    let (usual, expanded, constructor) = match code {
        b'a' => ("std::allocator", "std::allocator", "allocator"),
        b'b' => ("std::basic_string", "std::basic_string", "basic_string"),
        b's' => (
            "std::string",
            "std::basic_string<char, std::char_traits<char>, std::allocator<char> >",
            "basic_string",
        ),
        b'i' => (
            "std::istream",
            "std::basic_istream<char, std::char_traits<char> >",
            "basic_istream",
        ),
        b'o' => (
            "std::ostream",
            "std::basic_ostream<char, std::char_traits<char> >",
            "basic_ostream",
        ),
        b'd' => (
            "std::iostream",
            "std::basic_iostream<char, std::char_traits<char> >",
            "basic_iostream",
        ),
        _ => return None,
    };
    Some(Abbreviation {
        usual,
        expanded,
        constructor,
    })
}

/// The symbol of an operator, and the pattern of an expression that applies it.
pub(super) fn operator(code: [u8; 2]) -> Option<(&'static str, &'static str)> {
    Some(match &code {
        b"aN" => ("&=", "$&=$"),
        b"aS" => ("=", "$=$"),
        b"aa" => ("&&", "$&&$"),
        b"ad" => ("&", "&$"),
        b"an" => ("&", "$&$"),
        // The operand is a type, but GNU reads an expression.
        b"at" => (" alignof", "alignof $"),
        b"aw" => (" co_await", "co_await $"),
        b"az" => (" alignof", "alignof $"),
        b"cl" => ("()", "$$"),
        b"cm" => (",", "$,$"),
        b"co" => ("~", "~$"),
        b"dV" => ("/=", "$/=$"),
        b"da" => (" delete[]", "delete[] $"),
        b"de" => ("*", "*$"),
        b"dl" => (" delete", "delete $"),
        b"ds" => (".*", "$.*$"),
        b"dt" => (".", "$.$"),
        b"dv" => ("/", "$/$"),
        b"eO" => ("^=", "$^=$"),
        b"eo" => ("^", "$^$"),
        b"eq" => ("==", "$==$"),
        b"ge" => (">=", "$>=$"),
        b"gs" => ("::", "::@"),
        b"gt" => (">", "($>$)"),
        b"ix" => ("[]", "$[@]"),
        b"lS" => ("<<=", "$<<=$"),
        b"le" => ("<=", "$<=$"),
        b"ls" => ("<<", "$<<$"),
        b"lt" => ("<", "$<$"),
        b"mI" => ("-=", "$-=$"),
        b"mL" => ("*=", "$*=$"),
        b"mi" => ("-", "$-$"),
        b"ml" => ("*", "$*$"),
        b"mm" => ("--", "$--"),
        b"na" => (" new[]", "new @"),
        b"ne" => ("!=", "$!=$"),
        b"ng" => ("-", "-$"),
        b"nt" => ("!", "!$"),
        b"nw" => (" new", "new @"),
        b"nx" => (" noexcept", "noexcept(@)"),
        b"oR" => ("|=", "$|=$"),
        b"oo" => ("||", "$||$"),
        b"or" => ("|", "$|$"),
        b"pL" => ("+=", "$+=$"),
        b"pl" => ("+", "$+$"),
        b"pm" => ("->*", "$->*$"),
        b"pp" => ("++", "$++"),
        b"ps" => ("+", "+$"),
        b"pt" => ("->", "$->$"),
        b"qu" => ("?", "$?$ : $"),
        b"rM" => ("%=", "$%=$"),
        b"rS" => (">>=", "$>>=$"),
        b"rm" => ("%", "$%$"),
        b"rs" => (">>", "$>>$"),
        b"ss" => ("<=>", "$<=>$"),
        b"sz" => (" sizeof", "sizeof $"),
        b"tr" => (" throw", "throw"),
        b"tw" => (" throw", "throw $"),
        _ => return None,
    })
}
