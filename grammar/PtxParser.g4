// PTX's syntax. It has to stay LL(1), and no tree is built: the actions hand each piece to a builder as it passes,
// so rules have no labels, arguments or results. `last()` is the token just matched and `next()` the one to come.
parser grammar PtxParser;

options {
  tokenVocab = PtxLexer;
  superClass = ParserBase;
}

@header {
#include "grammar/parser_base.h"
}

module : version item* {modules().endModule(last(), next());} EOF;

version : VERSION DECIMAL_FLOAT {modules().version(last());};

target : TARGET WORD {modules().target(last());} (COMMA WORD {modules().target(last());})*;

item
  : version
  | target
  | ADDRESS_SIZE INTEGER {modules().addressSize(last());}
  | file
  | location
  | section
  | pragma
  | {modules().endFunction(); variables().begin(next());} (LINKAGE {variables().linkage(last());})*
    (functionHead | variableList)
  // What follows a function's head stands apart from it, because old prototypes end without a semicolon.
  | DOT_WORD (INTEGER | WORD | STRING | COMMA)*
  | OPEN_BRACE {modules().beginBody(last());} statement* CLOSE_BRACE {modules().endBody(last());}
  | SEMICOLON {modules().endFunction();}
  ;

file : FILE_DIRECTIVE INTEGER STRING (COMMA INTEGER)*;

location : LOC INTEGER INTEGER INTEGER (COMMA WORD (INTEGER INTEGER INTEGER | (WORD | DOT_WORD) (PLUS INTEGER)?))*;

section : SECTION (DOT_WORD | WORD)+ OPEN_BRACE ~(OPEN_BRACE | CLOSE_BRACE | STRAY | UNCLOSED_COMMENT)* CLOSE_BRACE;

pragma : PRAGMA STRING (COMMA STRING)* SEMICOLON;

functionHead
  : (ENTRY | FUNC) {modules().beginFunction(last().type == ENTRY);} attribute*
    (parameters {modules().endResults();})? WORD {modules().nameFunction(last());} parameters?
    {modules().endHead(last());}
  ;

parameters : OPEN_PAREN (parameter (COMMA parameter)*)? CLOSE_PAREN;

parameter : {variables().begin(next());} variableType declarator {variables().end(last());};

variableList : variableType declarator (COMMA declarator)* SEMICOLON {variables().end(last());};

variableType
  : (alignment | attribute)* SPACE {variables().space(last());} (OPEN_BRACKET INTEGER CLOSE_BRACKET)?
    (DOT_WORD {variables().qualifier(last());} | SPACE {variables().pointeeSpace(last());} | alignment | attribute)*
  ;

alignment : ALIGN INTEGER {variables().alignment(last());};

attribute : ATTRIBUTE OPEN_PAREN attributeItem (COMMA attributeItem)* CLOSE_PAREN;

attributeItem : DOT_WORD (OPEN_PAREN INTEGER (COMMA INTEGER)* CLOSE_PAREN)?;

declarator
  : WORD {variables().name(last());}
    (LESS INTEGER {variables().range(last());} GREATER)?
    ( OPEN_BRACKET (expression {variables().dimension(terms().take());} | {variables().openDimension();}) CLOSE_BRACKET
    )*
    {variables().declare(last());} (ASSIGN initializer {variables().endInitializer();})?
  ;

initializer
  : expression (ASSIGN expression {terms().giveUp();})? {variables().element(terms().take());}
  | OPEN_BRACE {variables().openList();} (initializer (COMMA initializer)*)? CLOSE_BRACE {variables().closeList();}
  ;

statement
  : OPEN_BRACE {statements().openScope(last());} statement* CLOSE_BRACE {statements().closeScope(last());}
  | {statements().begin(next());}
    ( AT (NOT {statements().negateGuard();})? WORD {statements().guard(last());}
      WORD {statements().head(last());} instruction
    | WORD {statements().head(last());} (COLON {statements().label(last());} | instruction)
    | {variables().begin(next());} (LINKAGE {variables().linkage(last());})* variableList
      {statements().end(Kind::Declaration, last());}
    | (location | file) {statements().end(Kind::Location, last());}
    | target {statements().end(Kind::Directive, last());}
    | pragma {statements().end(Kind::Pragma, last());}
    | DOT_WORD {statements().directive(last());} ~SEMICOLON* SEMICOLON {statements().end(Kind::Directive, last());}
    )
  ;

instruction
  : ((DOT_WORD | DOT_NUMBER_WORD | SPACE) {statements().modifier(last());})* {statements().endModifiers();}
    (operand (COMMA {statements().nextSlot();} operand)*)? SEMICOLON {statements().endInstruction(last());}
  ;

operand
  : expression {statements().operand(terms().take());}
  | OPEN_BRACE {statements().openGroup(Group::Vector);} operand (COMMA operand)* CLOSE_BRACE
    {statements().closeGroup();} (BAR {statements().giveUp();} operand)?
  | OPEN_BRACKET {statements().openGroup(Group::Address);} operand (COMMA {statements().giveUp();} operand)* CLOSE_BRACKET
    {statements().closeGroup();} (DOT_WORD {statements().giveUp();})?
  ;

// No precedence: only sums of a name and numbers are evaluated, and all else is passed on as written.
expression
  : term
    ( PLUS {terms().plus();} term
    | MINUS {terms().minus();} term
    | BAR {terms().bar();} term
    | (OPERATOR | LESS | GREATER | QUESTION | COLON) {terms().giveUp();} term
    )*
  ;

term
  : (MINUS {terms().negate();} | PLUS | NOT {terms().invert();} | TILDE {terms().giveUp();})*
    ( WORD {terms().name(last());}
      ((DOT_WORD | OPEN_BRACKET expression CLOSE_BRACKET | OPEN_PAREN expression CLOSE_PAREN) {terms().giveUp();})*
    | INTEGER {terms().integer(last());} (OPEN_PAREN expression CLOSE_PAREN {terms().giveUp();})?
    | HEX_FLOAT {terms().hexFloat(last());}
    | DECIMAL_FLOAT {terms().decimalFloat(last());}
    | OPEN_PAREN {terms().giveUp();}
      (DOT_WORD CLOSE_PAREN term | (expression (COMMA expression)*)? CLOSE_PAREN)
    )
  ;
