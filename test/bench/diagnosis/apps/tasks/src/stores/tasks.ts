import axios from 'axios';
import { defineStore } from 'pinia';
import { computed, ref } from 'vue';

export interface Task {
  id: number;
  title: string;
  due: string;
  done: boolean;
  archived?: boolean;
}

export const useTasks = defineStore('tasks', () => {
  const tasks = ref<Task[]>([]);
  const isLoaded = ref(false);
  const current = computed(() => tasks.value.filter((task) => !task.archived));
  const openCount = computed(() => current.value.filter((task) => !task.done).length);

  async function load() {
    const { data } = await axios.get<Task[]>('/api/tasks.json');
    tasks.value = data;
    isLoaded.value = true;
  }

  function update(id: number, changes: Partial<Task>) {
    const task = tasks.value.find((one) => one.id === id);
    if (task) Object.assign(task, changes);
  }

  return { tasks, isLoaded, current, openCount, load, update };
});
