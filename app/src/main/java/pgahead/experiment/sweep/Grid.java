package pgahead.experiment.sweep;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import pgahead.postgres.readahead.ScanSettings;
import pgahead.postgres.settings.Setting;
import pgahead.stream.ReadMethod;
import pgahead.util.BadInputException;

/**
 * The ways of reading that the user listed, each list crossed with the others where it applies.
 *
 * @param workers empty to leave each policy its own default
 */
public record Grid(
        List<ReadMethod> methods,
        List<PolicyKind> policies,
        List<Variant> variants,
        List<Integer> depths,
        List<Integer> combines,
        List<Integer> gaps,
        List<Integer> workers,
        List<Integer> batches,
        boolean direct) {

    public static final int MAX_SETUPS = 10_000;
    private static final int LIBRARY_WORKERS = 32;
    private static final int PREFETCH_THREADS = 1;

    /** Passes over impossible combinations, but refuses a method, policy or variant that has no possible one. */
    public List<Setup> setups() {
        Set<Setup> setups = new LinkedHashSet<>();
        List<Kind> kinds = new ArrayList<>();
        for (PolicyKind policy : policies) {
            for (ReadMethod method : methods) {
                // Variants multiply only the policy that they vary, unless that is missing.
                boolean varied = policy == PolicyKind.FIXED || !policies.contains(PolicyKind.FIXED);
                for (Variant variant : varied ? variants : List.of(Variant.PLAIN)) {
                    kinds.add(new Kind(method, policy, variant));
                }
            }
        }
        requireEach(kinds, Kind::method);
        requireEach(kinds, Kind::policy);
        requireEach(kinds, Kind::variant);
        kinds.stream().filter(kind -> obstacle(kind).isEmpty()).forEach(kind -> expand(kind, setups));
        return List.copyOf(setups);
    }

    private record Kind(ReadMethod method, PolicyKind policy, Variant variant) {
        boolean needsAdvice() {
            return variant != Variant.PLAIN
                    || policy.rules()
                            .filter(rules -> !rules.readsAsynchronously())
                            .isPresent();
        }

        Setup with(int depth, int combine, int gap, int workers, int batch) {
            return new Setup(resolvedMethod(), policy, variant, depth, combine, gap, workers, batch);
        }

        ReadMethod resolvedMethod() {
            return method == ReadMethod.AUTO && needsAdvice() ? ReadMethod.FADVISE : method;
        }
    }

    private void requireEach(List<Kind> kinds, Function<Kind, ?> part) {
        for (Kind kind : kinds) {
            if (kinds.stream()
                    .noneMatch(other -> part.apply(other).equals(part.apply(kind))
                            && obstacle(other).isEmpty())) {
                throw new BadInputException(obstacle(kind).orElseThrow());
            }
        }
    }

    private Optional<String> obstacle(Kind kind) {
        ReadMethod method = kind.resolvedMethod();
        if (kind.policy() == PolicyKind.POSTGRES) {
            return Optional.of("for a real server, give --postgres in place of --policy");
        }
        if (kind.variant() != Variant.PLAIN && (kind.policy() != PolicyKind.FIXED || method != ReadMethod.FADVISE)) {
            return Optional.of("the variant " + kind.variant() + " needs --policy fixed and --method fadvise");
        }
        if (kind.needsAdvice() && method != ReadMethod.FADVISE && method != ReadMethod.PREAD) {
            return Optional.of("the rules of " + kind.policy() + " know only advice, and cannot use "
                    + method.name().toLowerCase(Locale.ROOT) + "; use --method fadvise, or --policy pg18");
        }
        if (direct && method == ReadMethod.FADVISE) {
            return Optional.of("fadvise is useless with --direct, since advice fills the page cache and direct reads"
                    + " bypass it; use --method io_uring or worker");
        }
        return Optional.empty();
    }

    private void expand(Kind kind, Set<Setup> setups) {
        List<Integer> none = List.of(0);
        boolean adaptive = kind.policy() == PolicyKind.ADAPTIVE;
        boolean postgres = kind.policy().rules().isPresent();
        List<Integer> workerCounts = none;
        if (kind.method() == ReadMethod.WORKER || kind.variant().usesThreads()) {
            int usual = kind.variant().usesThreads()
                    ? PREFETCH_THREADS
                    : postgres ? Setting.DEFAULT_WORKERS : LIBRARY_WORKERS;
            workerCounts = workers.isEmpty() ? List.of(usual) : workers;
        }
        for (int workerCount : workerCounts) {
            for (int batch : kind.variant().usesBatches() ? batches : none) {
                for (int combine : adaptive ? none : kind.policy() == PolicyKind.PG16 ? List.of(1) : combines) {
                    for (int gap : kind.policy() == PolicyKind.FIXED ? gaps : none) {
                        for (int depth : adaptive ? none : depths) {
                            add(kind.with(depth, combine, gap, workerCount, batch), setups);
                        }
                    }
                }
            }
        }
    }

    private static void add(Setup setup, Set<Setup> setups) {
        // Depths past PostgreSQL's limit are allowed: the published runs patched it.
        if (setup.policy().rules().isPresent() && setup.combine() > ScanSettings.MAX_COMBINE_BLOCKS) {
            throw new BadInputException("PostgreSQL combines at most " + ScanSettings.MAX_COMBINE_BLOCKS
                    + " blocks; give a smaller --combine");
        }
        if (setups.add(setup) && setups.size() > MAX_SETUPS) {
            throw new BadInputException("the lists make more than " + MAX_SETUPS + " combinations; shorten some");
        }
    }
}
