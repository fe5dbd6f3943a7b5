/**
 * Recording values inside a step, so that twinstep can name the line where engines part.
 *
 * This file imports nothing and needs no Node, so a game can ship with it.
 */
export declare const recorder: {
    record: ((label: string, value: unknown) => void) | null;
};
/** Return `value`. While twinstep looks into a failure, also record it and its callers. */
export declare function mark<T = undefined>(label: string, value?: T): T;
