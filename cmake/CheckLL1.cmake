# Run with -DPARSER=file. The parser reads one token ahead and has no token stream for ANTLR's prediction to use.
file(STRINGS ${PARSER} predictions REGEX "adaptivePredict")
if(predictions)
  file(RENAME ${PARSER} ${PARSER}.rejected)
  message(FATAL_ERROR "PtxParser.g4 is not LL(1): see adaptivePredict in ${PARSER}.rejected")
endif()
