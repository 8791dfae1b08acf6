/* Whole steps of a particle code. Each moves all particles, and sends those that have left by a new indexed type. */
#include "cases.h"
#include "require.h"
#include "timing.h"

typedef struct {
    double position[3], velocity[3], force[3];
    long id;
    float charge;
    char species;
} Particle;

typedef struct {
    Particle *particles;
    int *leavers, count, room;
    /* Everything but the force, which the receiver works out anew. */
    MPI_Datatype migrating;
} Domain;

static MPI_Datatype create_migrating_type(void)
{
    const MPI_Aint offsets[] = {offsetof(Particle, position), offsetof(Particle, id), offsetof(Particle, charge),
                                offsetof(Particle, species)};
    MPI_Datatype fields, type;
    MPI_Type_create_struct(4, (int[]){6, 1, 1, 1}, offsets, (MPI_Datatype[]){MPI_DOUBLE, MPI_LONG, MPI_FLOAT, MPI_CHAR}, &fields);
    MPI_Type_create_resized(fields, 0, sizeof(Particle), &type);
    MPI_Type_free(&fields);
    MPI_Type_commit(&type);
    return type;
}

/* The two ranks' domains have length 1 and form a ring. */
static void step(void *state)
{
    Domain *domain = state;
    int leaving = 0, arrived, peer = 1 - world_rank();
    for (int index = 0; index < domain->count; index++) {
        Particle *particle = &domain->particles[index];
        if ((particle->position[0] += particle->velocity[0]) >= 1) {
            particle->position[0] -= 1;
            domain->leavers[leaving++] = index;
        }
    }
    MPI_Datatype leavers;
    MPI_Status status;
    MPI_Type_create_indexed_block(leaving, 1, domain->leavers, domain->migrating, &leavers);
    MPI_Type_commit(&leavers);
    MPI_Sendrecv(domain->particles, 1, leavers, peer, 0, domain->particles + domain->count, domain->room / 8, domain->migrating, peer, 0,
                 MPI_COMM_WORLD, &status);
    MPI_Type_free(&leavers);
    MPI_Get_count(&status, domain->migrating, &arrived);
    domain->count += arrived;
    while (leaving > 0)
        domain->particles[domain->leavers[--leaving]] = domain->particles[--domain->count];
}

/* About a tenth of the particles leave in each step. */
void time_particle_steps(int count)
{
    Domain domain = {allocate_zeroed(2 * count, sizeof(Particle)), allocate_zeroed(2 * count, sizeof(int)), count, 2 * count,
               create_migrating_type()};
    srand48(1 + world_rank());
    for (int index = 0; index < count; index++) {
        long id = (long)world_rank() * count + index;
        domain.particles[index] = (Particle){.position = {drand48()}, .velocity = {0.05 + drand48() / 10}, .id = id, .species = id % 100};
    }
    int size;
    MPI_Type_size(domain.migrating, &size);
    measure("Particle code, a whole step", (size_t)count / 10 * size, step, &domain);

    long long ids = 0;
    for (const Particle *particle = domain.particles; particle < domain.particles + domain.count; particle++) {
        REQUIRE(particle->species == particle->id % 100 && particle->position[0] < 1);
        ids += particle->id;
    }
    MPI_Allreduce(MPI_IN_PLACE, &ids, 1, MPI_LONG_LONG, MPI_SUM, MPI_COMM_WORLD);
    REQUIRE(ids == (long long)count * (2 * count - 1));
    MPI_Type_free(&domain.migrating);
    free(domain.particles);
    free(domain.leavers);
}
