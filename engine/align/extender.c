#include "engine/align/extender.h"

#include <string.h>

static_assert((unsigned)SB_EDIT_MATCH == SB_XDROP_OP_MATCH &&
                  (unsigned)SB_EDIT_INSERTION == SB_XDROP_OP_INSERTION &&
                  (unsigned)SB_EDIT_DELETION == SB_XDROP_OP_DELETION,
              "the kernel's edit operations must have the same encoding as sb_edit_op");

enum { LEFT, RIGHT, DIRECTION_COUNT };
constexpr int INITIAL_WORKSPACE_SIZE = 1 << 19;
constexpr int MAX_RETAINED_WORKSPACE_SIZE = 1 << 24;

void sb_extender_init(sb_extender *extender, sb_isa isa) {
    /* Huge pages are avoided, because a small search touches little of this memory. */
    char *memory = sb_alloc(SB_EXTENSION_TIER_COUNT * SB_XDROP_BATCH_WORKSPACE_SIZE + 64, 1);
    *extender = (sb_extender){
        .isa = isa, .memory = memory, .batch_workspaces = memory + -(uintptr_t)memory % 64};
}

void sb_extender_release(sb_extender *extender) {
    sb_page_buffer_release(&extender->fallback_workspace);
    free(extender->memory);
    for (size_t i = 0; i < SB_EXTENSION_SOURCE_COUNT; i++)
        for (int direction = 0; direction < DIRECTION_COUNT; direction++)
            free(extender->edit_ops[i][direction].data);
}

/* The extension in progress for one source. */
typedef struct {
    sb_extension request;
    sb_xdrop_extension directions[DIRECTION_COUNT];
    sb_edit_scripts *edit_ops;
    int started_count, finished_count; /* number of directions */
} extension_job;

static void init_job(extension_job *job) {
    const sb_sequence_view query = job->request.query, subject = job->request.subject;
    const sb_hsp *hsp = job->request.hsp;
    const int32_t query_offset = hsp->query_seed - query.start,
                  subject_offset = hsp->subject_seed - subject.start;
    job->directions[LEFT] = (sb_xdrop_extension){.query = query.residues,
                                                 .subject = subject.residues + subject_offset,
                                                 .query_offset = query_offset,
                                                 .step = -1,
                                                 .query_length = query_offset + 1,
                                                 .subject_length = subject_offset + 1};
    job->directions[RIGHT] =
        (sb_xdrop_extension){.query = query.residues,
                             .subject = subject.residues + subject_offset + 1,
                             .query_offset = query_offset + 1,
                             .step = 1,
                             .query_length = query.end - hsp->query_seed - 1,
                             .subject_length = subject.end - hsp->subject_seed - 1};
    job->started_count = job->finished_count = 0;
}

static uint32_t *reserve_edit_ops(extension_job *job, int direction) {
    return SB_RESERVE(job->edit_ops[direction],
                      (size_t)job->directions[direction].query_extent +
                          (size_t)job->directions[direction].subject_extent);
}

/* Extends one direction that fits in no batch slot, growing the workspace until it suffices. */
static void extend_unbatched(sb_extender *extender, extension_job *job, int direction) {
    const sb_xdrop_kernels *kernel = sb_xdrop_kernels_select(extender->isa);
    sb_xdrop_extension *extension = &job->directions[direction];
    for (size_t size = INITIAL_WORKSPACE_SIZE;; size = 4 * extension->workspace_size) {
        extension->workspace = sb_page_buffer_reserve(&extender->fallback_workspace, size);
        extension->workspace_size = extender->fallback_workspace.size;
        if (kernel->extend(job->request.scoring, extension, 1)) break;
    }
    if (job->request.edit_scripts)
        job->edit_ops[direction].count =
            kernel->trace_back(job->request.scoring, extension, reserve_edit_ops(job, direction));
    if (extender->fallback_workspace.size > MAX_RETAINED_WORKSPACE_SIZE)
        sb_page_buffer_release(&extender->fallback_workspace);
}

static int32_t compute_gap_cost(const sb_xdrop_scoring *scoring, sb_edit_op gap) {
    return scoring->gap_open + scoring->gap_extend * (int32_t)sb_edit_get_length(gap);
}

/* Removes leading and trailing gaps from `ops`, updates `hsp`, and returns the new operation count.
 * If one direction is empty, the other can have a gap next to the seed, which is then terminal. */
static size_t trim_terminal_gaps(const sb_xdrop_scoring *scoring, sb_hsp *hsp, sb_edit_op *ops,
                                 size_t op_count) {
    while (op_count && sb_edit_get_type(ops[0]) != SB_EDIT_MATCH) {
        const bool in_query = sb_edit_get_type(ops[0]) == SB_EDIT_INSERTION;
        *(in_query ? &hsp->query_start : &hsp->subject_start) +=
            (int32_t)sb_edit_get_length(ops[0]);
        hsp->score += compute_gap_cost(scoring, ops[0]);
        memmove(ops, ops + 1, --op_count * sizeof *ops);
    }
    while (op_count && sb_edit_get_type(ops[op_count - 1]) != SB_EDIT_MATCH) {
        const sb_edit_op gap = ops[--op_count];
        const bool in_query = sb_edit_get_type(gap) == SB_EDIT_INSERTION;
        *(in_query ? &hsp->query_end : &hsp->subject_end) -= (int32_t)sb_edit_get_length(gap);
        hsp->score += compute_gap_cost(scoring, gap);
    }
    return op_count;
}

static void append_edit_script(const extension_job *job) {
    const sb_edit_scripts *left = &job->edit_ops[LEFT], *right = &job->edit_ops[RIGHT];
    sb_edit_scripts *edit_scripts = job->request.edit_scripts;
    sb_edit_op *ops =
        SB_RESERVE(*edit_scripts, edit_scripts->count + 1 + left->count + right->count) +
        edit_scripts->count + 1;
    size_t op_count = left->count;
    memcpy(ops, left->data, op_count * sizeof *ops);
    for (size_t i = right->count; i-- > 0;)
        op_count = sb_xdrop_append_edit_op(ops, op_count, sb_edit_get_type(right->data[i]),
                                           (int32_t)sb_edit_get_length(right->data[i]));
    op_count = trim_terminal_gaps(job->request.scoring, job->request.hsp, ops, op_count);
    job->request.hsp->script_offset = (uint32_t)edit_scripts->count;
    edit_scripts->data[edit_scripts->count] = (sb_edit_op)op_count;
    edit_scripts->count += 1 + op_count;
}

static void finish_direction(extension_job *job) {
    if (++job->finished_count < DIRECTION_COUNT) return;
    const sb_xdrop_extension *left = &job->directions[LEFT], *right = &job->directions[RIGHT];
    sb_hsp *hsp = job->request.hsp;
    hsp->score = left->score + right->score;
    hsp->query_start = hsp->query_seed + 1 - left->query_extent;
    hsp->subject_start = hsp->subject_seed + 1 - left->subject_extent;
    hsp->query_end = hsp->query_seed + 1 + right->query_extent;
    hsp->subject_end = hsp->subject_seed + 1 + right->subject_extent;
    if (job->request.edit_scripts) append_edit_script(job);
}

typedef struct {
    extension_job *job;
    int direction;
} direction_task;

typedef struct {
    void *workspace;
    unsigned slot_mask, active_mask; /* one bit per slot */
    direction_task tasks[SB_XDROP_BATCH_MAX_SLOTS];
} batch_tier;

typedef struct {
    sb_extender *extender;
    const sb_xdrop_batch_kernels *kernel;
    sb_extension_source *get_next_extension;
    void *source_state;
    extension_job jobs[SB_EXTENSION_SOURCE_COUNT];
    extension_job *latest_job;
    unsigned idle_mask; /* one bit per source that may have another request */
    batch_tier tiers[SB_EXTENSION_TIER_COUNT];
} extension_scheduler;

/* Returns a job with a direction that has not been started, or nullptr if there is currently
 * none. */
static extension_job *find_pending_job(extension_scheduler *scheduler) {
    if (scheduler->latest_job && scheduler->latest_job->started_count < DIRECTION_COUNT)
        return scheduler->latest_job;
    while (scheduler->idle_mask) {
        const size_t source = (size_t)__builtin_ctz(scheduler->idle_mask);
        extension_job *job = &scheduler->jobs[source];
        scheduler->idle_mask &= scheduler->idle_mask - 1;
        if (!scheduler->get_next_extension(scheduler->source_state, source, &job->request))
            continue;
        job->edit_ops = scheduler->extender->edit_ops[source];
        init_job(job);
        return scheduler->latest_job = job;
    }
    return nullptr;
}

static void assign_slot(extension_scheduler *scheduler, batch_tier *tier, direction_task task) {
    const size_t slot = (size_t)__builtin_ctz(~tier->active_mask);
    tier->tasks[slot] = task;
    tier->active_mask |= 1U << slot;
    scheduler->kernel->assign_slot(tier->workspace, slot, task.job->request.scoring,
                                   &task.job->directions[task.direction]);
}

static void finish_task(extension_scheduler *scheduler, direction_task task) {
    finish_direction(task.job);
    scheduler->idle_mask |= (unsigned)(task.job->finished_count == DIRECTION_COUNT)
                            << (task.job - scheduler->jobs);
}

static void run_tier(extension_scheduler *scheduler, batch_tier *tier);

/* Assigns `task` to a slot of `tier`. Runs it unbatched if `tier` is past the last or has no
 * slots. */
static void start_task(extension_scheduler *scheduler, batch_tier *tier, direction_task task) {
    if (tier == scheduler->tiers + SB_EXTENSION_TIER_COUNT || !tier->slot_mask) {
        extend_unbatched(scheduler->extender, task.job, task.direction);
        finish_task(scheduler, task);
        return;
    }
    if (tier->active_mask == tier->slot_mask) run_tier(scheduler, tier);
    assign_slot(scheduler, tier, task);
}

/* Runs the tier's batch until at least one slot finishes. Overflowed tasks move to the next
 * tier. */
static void run_tier(extension_scheduler *scheduler, batch_tier *tier) {
    const unsigned finished_mask = scheduler->kernel->run_batch(tier->workspace);
    tier->active_mask &= ~finished_mask;
    for (unsigned remaining_mask = finished_mask; remaining_mask;
         remaining_mask &= remaining_mask - 1) {
        const size_t slot = (size_t)__builtin_ctz(remaining_mask);
        const direction_task task = tier->tasks[slot];
        extension_job *job = task.job;
        if (job->directions[task.direction].score == SB_XDROP_BAND_OVERFLOW) {
            start_task(scheduler, tier + 1, task);
            continue;
        }
        if (job->request.edit_scripts)
            job->edit_ops[task.direction].count = scheduler->kernel->trace_back(
                tier->workspace, slot, reserve_edit_ops(job, task.direction));
        finish_task(scheduler, task);
    }
}

static void init_tiers(extension_scheduler *scheduler, const sb_extension *prototype) {
    for (size_t i = 0; i < SB_EXTENSION_TIER_COUNT; i++) {
        void *workspace = scheduler->extender->batch_workspaces + i * SB_XDROP_BATCH_WORKSPACE_SIZE;
        const size_t slot_count = scheduler->kernel->init_batch(workspace, prototype->scoring, i,
                                                                prototype->edit_scripts);
        scheduler->tiers[i] = (batch_tier){workspace, .slot_mask = (1U << slot_count) - 1};
    }
}

/* The second tier runs only when it is full, or when no other work remains. */
void sb_extender_extend_all(sb_extender *extender, sb_extension_source *get_next_extension,
                            void *source_state) {
    extension_scheduler scheduler = {extender, sb_xdrop_batch_kernels_select(extender->isa),
                                     get_next_extension, source_state,
                                     .idle_mask = (1U << SB_EXTENSION_SOURCE_COUNT) - 1};
    batch_tier *first_tier = &scheduler.tiers[0], *second_tier = &scheduler.tiers[1];
    extension_job *job = find_pending_job(&scheduler);
    if (!job) return;
    init_tiers(&scheduler, &job->request);
    for (;;) {
        const bool is_full =
            first_tier->active_mask && first_tier->active_mask == first_tier->slot_mask;
        job = is_full ? nullptr : find_pending_job(&scheduler);
        if (job)
            start_task(&scheduler, first_tier, (direction_task){job, job->started_count++});
        else if (first_tier->active_mask || second_tier->active_mask)
            run_tier(&scheduler, first_tier->active_mask ? first_tier : second_tier);
        else
            return;
    }
}

void sb_extender_extend_hsp(sb_extender *extender, const sb_xdrop_scoring *scoring,
                            sb_sequence_view query, sb_sequence_view subject, sb_hsp *hsp,
                            sb_edit_scripts *edit_scripts) {
    extension_job job = {.request = {scoring, query, subject, hsp, edit_scripts},
                         .edit_ops = extender->edit_ops[0]};
    init_job(&job);
    for (int direction = 0; direction < DIRECTION_COUNT; direction++) {
        extend_unbatched(extender, &job, direction);
        finish_direction(&job);
    }
}

void sb_use_profile_scoring(sb_xdrop_scoring *scoring, const sb_context *context,
                            sb_profile_scores *storage) {
    const size_t score_count = (size_t)context->length * SB_MATRIX_DIMENSION;
    const int8_t *scores8 = (const int8_t *)context->profile;
    int16_t *scores16 = SB_RESERVE(*storage, score_count), max_score = 0;
    for (size_t i = 0; i < score_count; i++)
        max_score = SB_MAX(max_score, scores16[i] = scores8[i]);
    scoring->scores16 = (const void *)scores16;
    scoring->scores8 = context->profile;
    scoring->max_score = max_score;
}
