#include "mpi/tree_broadcast.h"

#include "mpi/wait.h"

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not recognize sb_wait_request as a
 * wait. It also crashes on a request started in an array, so each starts in a local variable. */

#ifndef SB_BROADCAST_BLOCK_KIB /* the simulation uses larger blocks, to send fewer messages */
#define SB_BROADCAST_BLOCK_KIB 256
#endif

/* A block shorter than BLOCK_SIZE is the last of its tree. The MPI tag is the tree index. */
enum {
    TREE_COUNT = 2,
    TREE_FANOUT = 2,
    BLOCK_SIZE = SB_BROADCAST_BLOCK_KIB << 10,
    RECEIVE_INDEX = TREE_FANOUT,
    REQUESTS_PER_TREE
};

/* A rank's parent and children in each tree, as world ranks; MPI_PROC_NULL where it has none. */
typedef struct {
    int parents[TREE_COUNT], children[TREE_COUNT][TREE_FANOUT];
} broadcast_topology;

/* Converts a rank to its heap index in `tree`, or back: the mapping is its own inverse. Both trees
 * are binary heaps below rank 0; tree 1 has the other ranks in reverse order. */
static int map_heap_index(const sb_comm *comm, int tree, int index) {
    return tree && index ? comm->size - index : index;
}

static int get_node_rank(const sb_comm *comm, int tree, int index) {
    return index < comm->size ? sb_comm_get_world_rank(comm, map_heap_index(comm, tree, index))
                              : MPI_PROC_NULL;
}

static broadcast_topology make_topology(const sb_comm *comm) {
    broadcast_topology topology;
    for (int tree = 0; tree < TREE_COUNT; tree++) {
        int index = map_heap_index(comm, tree, comm->rank);
        topology.parents[tree] = index ? get_node_rank(comm, tree, index / 2) : MPI_PROC_NULL;
        topology.children[tree][0] = index ? get_node_rank(comm, tree, 2 * index) : MPI_PROC_NULL;
        topology.children[tree][1] = get_node_rank(comm, tree, 2 * index + 1);
    }
    return topology;
}

/* Double buffering for one tree: send_block is in flight while fill_block is filled. */
typedef struct {
    char *fill_block, *send_block;
    size_t fill_size;
    bool is_received;
    uint64_t offset; /* of fill_block in the serialized fragment */
} tree_state;

typedef struct {
    broadcast_topology topology;
    sb_run_statistics *statistics;
    char *blocks;
    tree_state trees[TREE_COUNT];
    MPI_Request requests[TREE_COUNT * REQUESTS_PER_TREE]; /* per tree: sends, then the receive */
    int current_tree; /* the tree whose block the root is filling */
} broadcast_state;

static broadcast_state create_broadcast(broadcast_topology topology,
                                        sb_run_statistics *statistics) {
    broadcast_state broadcast = {topology, statistics,
                                 .blocks = sb_alloc(2 * (size_t)TREE_COUNT, BLOCK_SIZE)};
    for (size_t tree = 0; tree < TREE_COUNT; tree++) {
        char *pair = broadcast.blocks + 2 * tree * BLOCK_SIZE;
        broadcast.trees[tree] = (tree_state){pair, pair + BLOCK_SIZE, .offset = tree * BLOCK_SIZE};
    }
    for (size_t i = 0; i < countof(broadcast.requests); i++)
        broadcast.requests[i] = MPI_REQUEST_NULL;
    return broadcast;
}

static MPI_Request *get_requests(broadcast_state *broadcast, int tree) {
    return broadcast->requests + (size_t)tree * REQUESTS_PER_TREE;
}

static void wait_for_sends(broadcast_state *broadcast, int tree) {
    for (int child = 0; child < TREE_FANOUT; child++)
        sb_wait_request(&get_requests(broadcast, tree)[child]);
}

static bool is_sending(broadcast_state *broadcast, int tree) {
    const MPI_Request *sends = get_requests(broadcast, tree);
    return sends[0] != MPI_REQUEST_NULL || sends[1] != MPI_REQUEST_NULL;
}

static void forward_block(broadcast_state *broadcast, int tree) {
    tree_state *current = &broadcast->trees[tree];
    for (int child = 0; child < TREE_FANOUT; child++) {
        int destination = broadcast->topology.children[tree][child];
        if (destination == MPI_PROC_NULL) continue;
        MPI_Request request;
        MPI_Isend(current->fill_block, (int)current->fill_size, MPI_BYTE, destination, tree,
                  MPI_COMM_WORLD, &request);
        get_requests(broadcast, tree)[child] = request;
        broadcast->statistics->counters[SB_BYTES_BROADCAST_SENT] += current->fill_size;
    }
    *current = (tree_state){current->send_block, current->fill_block,
                            .offset = current->offset + (uint64_t)TREE_COUNT * BLOCK_SIZE};
}

static void send_block(broadcast_state *broadcast) {
    wait_for_sends(broadcast, broadcast->current_tree);
    forward_block(broadcast, broadcast->current_tree);
    broadcast->current_tree = (broadcast->current_tree + 1) % TREE_COUNT;
}

static void append_to_blocks(void *state, const void *bytes, size_t size) {
    broadcast_state *broadcast = state;
    for (size_t position = 0; position < size;) {
        tree_state *current = &broadcast->trees[broadcast->current_tree];
        size_t copy_size = SB_MIN(size - position, BLOCK_SIZE - current->fill_size);
        memcpy(current->fill_block + current->fill_size, (const char *)bytes + position, copy_size);
        position += copy_size;
        current->fill_size += copy_size;
        if (current->fill_size == BLOCK_SIZE) send_block(broadcast);
    }
}

static void send_fragment(broadcast_topology topology, const sb_fragment *fragment,
                          sb_run_statistics *statistics) {
    broadcast_state broadcast = create_broadcast(topology, statistics);
    sb_fragment_serialize(fragment, append_to_blocks, &broadcast);
    for (int tree = 0; tree < TREE_COUNT; tree++) send_block(&broadcast);
    for (int tree = 0; tree < TREE_COUNT; tree++) wait_for_sends(&broadcast, tree);
    free(broadcast.blocks);
}

static void post_block_receive(broadcast_state *broadcast, int tree) {
    MPI_Request request;
    MPI_Irecv(broadcast->trees[tree].fill_block, BLOCK_SIZE, MPI_BYTE,
              broadcast->topology.parents[tree], tree, MPI_COMM_WORLD, &request);
    get_requests(broadcast, tree)[RECEIVE_INDEX] = request;
}

static void store_and_forward_block(broadcast_state *broadcast, int tree, sb_fragment_file *file) {
    tree_state block = broadcast->trees[tree];
    broadcast->statistics->counters[SB_BYTES_BROADCAST_RECEIVED] += block.fill_size;
    forward_block(broadcast, tree);
    if (block.fill_size == BLOCK_SIZE) post_block_receive(broadcast, tree);
    sb_fragment_file_write(file, block.fill_block, block.fill_size, block.offset);
}

/* Waits on both trees at once to avoid deadlock: a rank's child in one may be its parent in the
 * other. */
static void receive_fragment(broadcast_topology topology, sb_fragment_file *file,
                             sb_run_statistics *statistics) {
    broadcast_state broadcast = create_broadcast(topology, statistics);
    for (int tree = 0; tree < TREE_COUNT; tree++) post_block_receive(&broadcast, tree);
    for (;;) {
        MPI_Status status;
        int index =
            sb_wait_any(TREE_COUNT * REQUESTS_PER_TREE, broadcast.requests, SB_NO_TIMEOUT, &status);
        if (index == MPI_UNDEFINED) break;
        int tree = index / REQUESTS_PER_TREE, size;
        if (index % REQUESTS_PER_TREE == RECEIVE_INDEX) {
            MPI_Get_count(&status, MPI_BYTE, &size);
            broadcast.trees[tree].fill_size = (size_t)size;
            broadcast.trees[tree].is_received = true;
        }
        if (broadcast.trees[tree].is_received && !is_sending(&broadcast, tree))
            store_and_forward_block(&broadcast, tree, file);
    }
    free(broadcast.blocks);
}

void sb_tree_broadcast_fragment(const sb_comm *comm, const sb_fragment *fragment,
                                sb_fragment_file *file, sb_run_statistics *statistics) {
    if (comm->rank == 0)
        send_fragment(make_topology(comm), fragment, statistics);
    else
        receive_fragment(make_topology(comm), file, statistics);
}

/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
