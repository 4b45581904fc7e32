sb_add_layer(sb_serial OBJECT USES sb_base
  SOURCES asn_text.c ber.c escape.c numbers.c writer.c
  HEADERS asn_text.h ber.h escape.h numbers.h writer.h)
