/* Answers questions about datatypes with a real MPI library. peer.rs writes the requests.
 *
 * A request is a constructor or a question. A question is about the last type, and empties the table. */
#include "../mpi/programs/read-type.h"

static void print_bounds(MPI_Datatype type)
{
    int size;
    MPI_Aint lb, extent, true_lb, true_extent;
    MPI_Type_size(type, &size);
    MPI_Type_get_extent(type, &lb, &extent);
    MPI_Type_get_true_extent(type, &true_lb, &true_extent);
    printf("%d %ld %ld %ld %ld\n", size, (long) lb, (long) extent, (long) true_lb, (long) true_extent);
}

/* The request ends with one space and the typed buffer. The answer is a line with a length, then the stream. */
static void print_packed(MPI_Datatype type, bool external32)
{
    long count = number(), origin = number(), room = number(), length = number();
    char *typed = malloc(length + 1), *packed = calloc(room + 1, 1);
    require(typed && packed, "out of memory");
    require(getchar() == ' ' && fread(typed, 1, length, stdin) == (size_t) length, "expected a buffer");
    MPI_Aint end = 0;
    if (external32) {
        MPI_Pack_external("external32", typed + origin, count, type, packed, room, &end);
    } else {
        int position = 0;
        MPI_Pack(typed + origin, count, type, packed, room, &position, MPI_COMM_SELF);
        end = position;
    }
    printf("%ld\n", (long) end);
    fwrite(packed, 1, end, stdout);
    free(typed);
    free(packed);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    for (char word[16]; scanf("%15s", word) == 1;) {
        bool bounds = !strcmp(word, "bounds"), external32 = !strcmp(word, "external32");
        if (!bounds && !external32 && strcmp(word, "pack") != 0) {
            add_type(word);
            continue;
        }
        MPI_Datatype *last = &types[type_count - 1];
        MPI_Type_commit(last);
        if (bounds)
            print_bounds(*last);
        else
            print_packed(*last, external32);
        fflush(stdout);
        while (type_count > 0)
            MPI_Type_free(&types[--type_count]);
    }
    return MPI_Finalize();
}
