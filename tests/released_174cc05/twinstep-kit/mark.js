/**
 * Recording values inside a step, so that twinstep can name the line where engines part.
 *
 * This file imports nothing and needs no Node, so a game can ship with it.
 */
export const recorder = {
    record: null,
};
/** Return `value`. While twinstep looks into a failure, also record it and its callers. */
export function mark(label, value) {
    recorder.record?.(label, value);
    return value;
}
