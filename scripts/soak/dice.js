export const between = (least, most) => least + Math.random() * (most - least);
export const below = (count) => Math.floor(Math.random() * count);
