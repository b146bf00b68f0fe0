// PTX's tokens. The build turns this lexer into a table, so it may use `skip`, but no modes, actions or predicates.
lexer grammar PtxLexer;

VERSION : '.version';
TARGET : '.target';
ADDRESS_SIZE : '.address_size';
FILE_DIRECTIVE : '.file';
LOC : '.loc';
SECTION : '.section';
PRAGMA : '.pragma';
ENTRY : '.entry';
FUNC : '.func';
ALIGN : '.align';
ATTRIBUTE : '.attribute';
LINKAGE : '.visible' | '.extern' | '.weak' | '.common';
SPACE : '.reg' | '.sreg' | '.global' | '.shared' | '.local' | '.const' | '.param' | '.tex';
DOT_WORD : '.' [a-zA-Z_$] WordPart;

INTEGER : ([0-9]+ | '0' [xX] Hex+ | '0' [bB] [01]+) 'U'? | 'WARP_SZ';
// An opcode with all its modifiers is one token, which keeps the parser LL(1).
WORD : ([a-zA-Z_] | [$%] NameChar) NameChar* ('.' NameChar WordPart)*;
HEX_FLOAT : '0' [fF] Hex8 | '0' [dD] Hex8 Hex8;
DECIMAL_FLOAT : ([0-9]+ '.' [0-9]* | '.' [0-9]+) Exponent? | [0-9]+ Exponent;
// A modifier such as the one in `tex .2d`, set apart by white space.
DOT_NUMBER_WORD : '.' [0-9]+ [a-zA-Z] NameChar*;
STRING : '"' ~["\r\n]* '"';

COMMA : ',';
SEMICOLON : ';';
COLON : ':';
QUESTION : '?';
AT : '@';
ASSIGN : '=';
OPEN_BRACE : '{';
CLOSE_BRACE : '}';
OPEN_BRACKET : '[';
CLOSE_BRACKET : ']';
OPEN_PAREN : '(';
CLOSE_PAREN : ')';
LESS : '<';
GREATER : '>';
PLUS : '+';
MINUS : '-';
NOT : '!';
TILDE : '~';
BAR : '|';
OPERATOR : [*/%&^] | '<<' | '>>' | '<=' | '>=' | '==' | '!=' | '&&' | '||';

// ptxas takes a final Ctrl-Z for white space.
WHITE_SPACE : [ \t\r\n\f\u001A]+ -> skip;
LINE_COMMENT : '//' ~[\r\n]* -> skip;
BLOCK_COMMENT : '/*' CommentText '*'+ '/' -> skip;
LINE_MARKER : '#' [ \t]* ('line' | [0-9]) ~[\r\n]* -> skip;
DWARF_LINE : '@@DWARF' ~[\r\n]* -> skip;
// Without a token of its own, each unclosed comment would be scanned to the end and then given up.
UNCLOSED_COMMENT : '/*' CommentText '*'*;
STRAY : .;

fragment CommentText : (~'*' | '*'+ ~[*/])*;
fragment NameChar : [a-zA-Z0-9_$];
fragment WordPart : (NameChar | '::' NameChar)*;
fragment Exponent : [eE] [+-]? [0-9]+;
fragment Hex : [0-9a-fA-F];
fragment Hex8 : Hex Hex Hex Hex Hex Hex Hex Hex;
