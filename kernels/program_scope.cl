// dialect: modern
// needs: program_scope_globals

global uint* global kept_pointer;

// Keeps the pointer in a device global (action 0), or reads (1) or writes (2) a word through the one that was kept.
__attribute__((vec_type_hint(uint4))) kernel void use_kept_pointer(global uint* words, uint action) {
  if (get_global_id(0) != 0) return;
  if (action == 0) kept_pointer = words;
  if (action == 1) *words = *kept_pointer;
  if (action == 2) *kept_pointer = *words;
}
