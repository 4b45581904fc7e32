sb_add_layer(sb_align OBJECT USES sb_hits
  SOURCES composition_window.c extender.c identity.c masker.c parameters.c sequence_pair.c subject.c
  HEADERS composition_window.h extender.h identity.h masker.h method.h method_costs.h parameters.h
          sequence_pair.h subject.h)
