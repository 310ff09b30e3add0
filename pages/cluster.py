from credal_lab.features.explorer.explorer import explore
from credal_lab.tasks import CLUSTER

explore(CLUSTER)
