/** What `mark` does while it is on. */
export interface Mark {
    readonly label: string;
    readonly value: string;
    readonly frames: string[];
}
export declare function record(marks: Mark[], label: string, value: unknown): void;
