/** The size of a long repetition: `full` under `npm run soak`, which sets SOAK, and otherwise `short`. */
export const scaled = ({ short, full }) => (process.env.SOAK ? full : short);
