package pgahead.tune.profile;

import com.fasterxml.jackson.annotation.JsonProperty;
import pgahead.util.Checks;

/**
 * What else went on during a measurement.
 *
 * @param drift how many times the peak moved between the first and last third of the rounds, 1 or more; spending
 *     saved-up credit does not count
 * @param otherLoadShare what others asked of the device in the pauses, as a share of its peak
 * @param otherCpuShare the share of all cores, from 0 to 1, that other processes and the hypervisor took in the pauses
 */
public record Disturbance(
        @JsonProperty("drift") double drift,
        @JsonProperty("other_load_share") double otherLoadShare,
        @JsonProperty("other_cpu_share") double otherCpuShare) {

    public Disturbance {
        Checks.figure("drift", drift);
        Checks.spread("other_load_share", otherLoadShare);
        Checks.spread("other_cpu_share", otherCpuShare);
    }
}
